"""Authors on the command line: describing them for ``train``, and the command that adds more."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hsinterp.cli.groups import Reading
from hsinterp.cli.labelled import Data, Source
from hsinterp.cli.terminal import counted, note, show
from hsinterp.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from hsinterp.models.authors import AuthorTable

EDGES_HELP = "Who follows or answers whom: a file with the columns source and target."
Out = Annotated[Path, typer.Option(metavar="DIR", help="Where to save the model.")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace a model that is already in DIR.")
]


def add_authors(
    data: Data,
    model: Annotated[
        str, typer.Option("--model", metavar="MODEL", help="A multimodal model's folder.")
    ],
    edges: Annotated[Path, typer.Option(metavar="FILE", help=EDGES_HELP)],
    out: Out,
    profiles: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Has author and profile, for a model that describes authors by their profiles.",
        ),
    ] = None,
    *,
    reading: Reading,
    overwrite: Overwrite = False,
) -> None:
    """Let a multimodal model know the authors of more posts, without retraining it."""
    from hsinterp.corpora.authors import describe
    from hsinterp.files.edges import read_profiles
    from hsinterp.files.reading import numbered_posts
    from hsinterp.models.checkpoint import check_destination, save
    from hsinterp.models.loading import load

    check_destination(out, overwrite=overwrite)
    classifier = load(model)
    before, _ = describe.require_recipe(classifier)
    source = Source(data, reading, needs_authors=True)
    posts = source.read() if source.is_corpus else numbered_posts(source.request(labelled=False))
    graph = _edges_for(posts, source, edges)
    texts = profiles and read_profiles(
        profiles, encoding=reading.encoding, replace_bad_bytes=reading.replace_bad_bytes
    )
    larger = describe.add_authors(classifier, posts, graph, texts)
    save(larger, out, overwrite=overwrite)
    after, _ = describe.require_recipe(larger)
    if added := after.names[len(before.names) :]:
        _note_coverage(after, added)
    if known := posts["author"].nunique() - len(added):
        note(f"Left as they were: {counted(known, 'author')} whom the model already knew.")
    show(f"Added {counted(len(added), 'author')}, and saved the model in {out}.")


def describe_for_training(
    posts: "pd.DataFrame", source: Source, edges: Path, hateful: str | None
) -> "AuthorTable":
    """The vectors of ``describe_authors``, from the command's files."""
    from hsinterp.corpora.authors.describe import describe_authors

    if "split" in posts and not source.is_corpus:  # A file's test rows change nothing in a model.
        posts = posts[posts["split"] != "test"]
    graph = _edges_for(posts, source, edges)
    table = describe_authors(posts, graph, seed_label=hateful or "hate")
    _note_coverage(table, table.names)
    return table


def _edges_for(posts: "pd.DataFrame", source: Source, path: Path) -> "pd.DataFrame":
    """The edges, provided that the posts have authors to join them to."""
    from hsinterp.files.edges import check_not_rounded, read_edges

    if "author" not in posts:
        raise InputError(
            f"No post of {source.name} has an author. If the column of authors has another name, "
            "give it with --author-column."
        )
    for name in posts["author"].dropna().unique():
        check_not_rounded(name, source.name)
    if source.data == str(path) == "-":
        raise InputError("Standard input can hold the posts or the edges, but not both.")
    reading = source.reading
    edges = read_edges(path, encoding=reading.encoding, replace_bad_bytes=reading.replace_bad_bytes)
    note(f"Read {counted(len(edges), 'edge')}.")
    return edges


def _note_coverage(table: "AuthorTable", names: tuple[str, ...]) -> None:
    social = table.look_up(names)["social"]
    note(
        f"Described {counted(len(names), 'author')}: {social.any(axis=1).sum():,} with an edge to "
        f"one of the {counted(social.shape[1], 'top account')}."
    )
