# Publishes the book to GitHub Pages. CONTRIBUTING.md says how to turn it on.
name: Publish

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    env:
      # Colab can reach only a public repository. Empty addresses leave its links out.
      PACKAGE: ${{ !github.event.repository.private && format('https://github.com/{0}/archive/{1}.zip', github.repository, github.sha) || '' }}
      NOTEBOOKS: ${{ !github.event.repository.private && format('https://github.com/{0}/tree/notebooks', github.repository) || '' }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install uv
      - run: uv sync --locked --no-dev
      - name: Build the book without other people's posts
        if: vars.QUOTE_CORPORA != 'true'
        run: >
          uv run --no-dev hsinterp book --no-open --strict --no-corpus
          --package-url "$PACKAGE" --notebooks-url "$NOTEBOOKS"
      - name: Build the book with its masked examples
        if: vars.QUOTE_CORPORA == 'true'
        run: |
          uv run --no-dev hsinterp data
          uv run --no-dev hsinterp book --no-open --strict \
            --package-url "$PACKAGE" --notebooks-url "$NOTEBOOKS"
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html
      - uses: actions/upload-artifact@v7
        with:
          name: notebooks
          path: _build/html/notebooks

  # Colab reads a notebook from a branch, and not from Pages. This job alone may write one.
  notebooks:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: notebooks
      - if: ${{ !github.event.repository.private }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git init --quiet --initial-branch notebooks
          git remote add origin "https://github.com/$GITHUB_REPOSITORY"
          # On top of what the branch holds, so that no commit is lost.
          if git fetch --quiet --depth 1 origin notebooks; then git reset --soft FETCH_HEAD; fi
          git add --all
          git -c user.name=github-actions -c user.email=github-actions@github.com \
            commit --allow-empty --message "Publish the notebooks of $GITHUB_SHA"
          git push origin notebooks

  deploy:
    needs: [build, notebooks]
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
