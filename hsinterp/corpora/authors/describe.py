"""From tables of posts, edges and authors to the vectors that a multimodal network reads."""

from collections.abc import Sequence
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd

from hsinterp.corpora.authors.cultural import attribute_vectors, dialect_vectors, learn_attributes
from hsinterp.corpora.authors.social import (
    MIN_FOLLOWERS,
    account_graph,
    account_names,
    check_any_in_graph,
    check_spellings,
    follow_vectors,
    seed_accounts,
    top_accounts,
)
from hsinterp.corpora.holdout import split_for_training
from hsinterp.errors import InputError, ModelError, warn
from hsinterp.files.columns import listing
from hsinterp.models.authors import AttributeLayer, AuthorRecipe, AuthorTable
from hsinterp.models.classifier import Classifier
from hsinterp.text.tokens import check_text


def describe_authors(
    posts: pd.DataFrame,
    edges: pd.DataFrame,
    authors: pd.DataFrame | None = None,
    *,
    attributes: Sequence[str] = (),
    seed_label: str = "hate",
    top: int = 64,
) -> AuthorTable:
    """Give each author of a post a social and a cultural vector, to pass to :func:`train`.

    The social vector says which of the ``top`` accounts the author follows, ranked by PageRank
    from the authors of hateful training posts. The cultural vector is the hidden layer of a
    classifier of ``attributes``, or without them the dialect proportions of the author's posts.
    A model saved with this table holds the authors' names and vectors, and the top accounts'
    names, so use pseudonyms.

    Args:
        posts: Has ``text``, ``author`` and ``label``. Labels and attributes are read only from
            the rows that :func:`train` would train on, with or without a ``split`` column.
        edges: Has ``source`` and ``target``: who follows, answers or mentions whom.
        authors: Has ``author``, the ``attributes``, and perhaps a ``profile`` text.
        attributes: The categorical columns of ``authors`` to learn.
        seed_label: The label whose authors seed the ranking.
        top: The greatest length of the social vector.

    Returns:
        An :class:`AuthorTable`, which remembers how it was made, for :func:`add_authors`.

    >>> from hsinterp import describe_authors
    >>> from hsinterp.corpora import practice
    >>> tables = practice.load_practice(), practice.practice_edges(), practice.practice_authors()
    >>> describe_authors(*tables, attributes=["age", "region"]).sizes
    {'social_size': 64, 'cultural_size': 8}
    """
    _require_columns(posts, "posts", ["text", "author", "label"])
    _require_columns(edges, "edges", ["source", "target"])
    if (authors is None) == bool(len(attributes)) or isinstance(attributes, str):
        raise InputError("Pass a table of authors with a list of its attributes, or pass neither.")
    posts = posts.assign(author=account_names(posts["author"]))
    posts, training = (rows.dropna(subset="author") for rows in (posts, _training_rows(posts)))
    if not (seeds := seed_accounts(training, str(seed_label))):
        labels = listing(sorted(set(map(str, posts["label"]))))
        raise InputError(
            f"No author has the label {seed_label!r} on a third of their training posts, so the "
            f"ranking has no seed. The labels are {labels}. Name the harmful one with --hateful "
            "LABEL (seed_label= in Python)."
        )
    graph = account_graph(edges)
    if not (accounts := top_accounts(graph, seeds, top)):
        raise InputError(f"No account has {MIN_FOLLOWERS} followers. The graph needs more edges.")
    layer = None if authors is None else _learn(posts, training, authors, list(attributes))
    return _follow(AuthorRecipe(tuple(accounts), layer), posts, graph, authors)


def add_authors(
    model: Classifier,
    posts: pd.DataFrame,
    edges: pd.DataFrame,
    authors: pd.DataFrame | None = None,
) -> Classifier:
    """Let a multimodal model know the authors of more posts, without training it again.

    They are described as its own were, by the same top accounts and the same kind of cultural
    vector. An author whom it already knows is left as they are, and so is every answer for them.

    Args:
        model: A model whose authors came from :func:`describe_authors`. It is left alone.
        posts: Has ``text`` and ``author``. No label is read.
        edges: Has ``source`` and ``target``. Only the new authors' own edges are needed.
        authors: Has ``author`` and ``profile``, if the model's cultural vectors came from profiles.

    Returns:
        A :class:`Classifier` with the same weights, and more ``authors``.

    >>> import hsinterp
    >>> import pandas as pd
    >>> from hsbook.multimodal.practice_model import multimodal_model
    >>> posts = pd.DataFrame({"text": ["too many teapots"], "author": ["newcomer"]})
    >>> edges = pd.DataFrame({"source": ["newcomer"], "target": ["cooks-hub-1"]})
    >>> profiles = pd.DataFrame({"author": ["newcomer"], "profile": ["likes soup"]})
    >>> "newcomer" in hsinterp.add_authors(multimodal_model(), posts, edges, profiles).authors
    True
    """
    table, recipe = require_recipe(model)
    _require_columns(posts, "posts", ["text", "author"])
    _require_columns(edges, "edges", ["source", "target"])
    reads_profiles = recipe.attributes is not None and recipe.attributes.reads_profiles
    if authors is not None and not reads_profiles:
        raise InputError("This model describes an author by their posts, and takes no profiles.")
    if authors is not None:
        _require_columns(authors, "authors", ["author", "profile"])
    posts = posts.assign(author=account_names(posts["author"])).dropna(subset="author")
    everyone, graph = posts["author"], account_graph(edges)
    if (posts := posts[~everyone.isin(table.names)]).empty:
        return replace(model)
    if reads_profiles and authors is None:
        raise InputError(
            "This model describes an author by their profile. Give a table of author and profile "
            "with --profiles FILE (authors= in Python)."
        )
    new = _follow(recipe, posts, graph, authors, table.names)
    check_any_in_graph(graph, everyone)
    if reads_profiles and (lacking := len(set(new.names) - set(_profiles(authors).index))):
        warn(
            f"This model describes an author by their profile, and {lacking:,} of "
            f"{len(new.names):,} new authors have none. Their posts stand in for it."
        )
    vectors = {kind: np.vstack([rows, new.vectors[kind]]) for kind, rows in table.vectors.items()}
    return replace(model, authors=AuthorTable(table.names + new.names, vectors, recipe=recipe))


def require_recipe(model: object) -> tuple[AuthorTable, AuthorRecipe]:
    """A model's authors and how they were described, or an error that says why none can join."""
    table = model.authors if isinstance(model, Classifier) else None
    if table is None or not getattr(getattr(model, "network", None), "reads_context", False):
        raise ModelError("This model reads text alone, so it has no authors to add to.")
    if table.recipe is None:
        raise ModelError(
            "This model does not record how its authors were described, so no others can be "
            "described alike: it was saved by an earlier release, or its vectors did not come "
            "from describe_authors. Train it again, and the new model will take more authors."
        )
    return table, table.recipe


def _follow(
    recipe: AuthorRecipe,
    posts: pd.DataFrame,
    graph: nx.DiGraph,
    authors: pd.DataFrame | None,
    known: Sequence[str] = (),
) -> AuthorTable:
    """Describe the posts' authors. No author's vectors depend on who else is described."""
    names = sorted(set(posts["author"]))
    for text in posts["text"]:
        check_text(text)
    if recipe.attributes is None:
        cultural = dialect_vectors(posts)
    else:
        cultural = attribute_vectors(_writings(posts, authors), recipe.attributes)
    check_spellings(graph, names, known)
    social = follow_vectors(graph, names, recipe.accounts)
    vectors = {"social": social, "cultural": cultural.loc[names].to_numpy()}
    return AuthorTable(names, vectors, recipe=recipe)


def _training_rows(posts: pd.DataFrame) -> pd.DataFrame:
    try:
        return split_for_training(posts)[0]
    except InputError:  # `train` cannot split this table either, so it holds nothing out.
        return posts[posts["split"] == "train"] if "split" in posts.columns else posts


def shuffle_authors(table: AuthorTable, seed: int = 0) -> AuthorTable:
    """The control: the same vectors, each dealt to an author at random.

    Returns:
        An :class:`~hsinterp.AuthorTable`.

    >>> import numpy as np
    >>> from hsinterp import AuthorTable
    >>> from hsinterp.corpora import shuffle_authors
    >>> vectors = {"social": np.eye(3), "cultural": np.eye(3)}
    >>> table = AuthorTable(["ann", "bo", "cy"], vectors)
    >>> shuffle_authors(table).vectors["social"].argmax(1).tolist()
    [2, 0, 1]
    """
    order = np.random.default_rng(seed).permutation(len(table.names))
    return AuthorTable(table.names, {kind: rows[order] for kind, rows in table.vectors.items()})


def _learn(
    posts: pd.DataFrame, training: pd.DataFrame, authors: pd.DataFrame, attributes: list[str]
) -> AttributeLayer:
    _require_columns(authors, "authors", ["author", *attributes])
    facts = _by_name(authors)
    facts = facts.loc[facts.index.isin(training["author"]), attributes]
    return learn_attributes(_writings(posts, authors), facts, are_profiles="profile" in authors)


def _by_name(authors: pd.DataFrame) -> pd.DataFrame:
    authors = authors.set_index(account_names(authors["author"]))
    if authors.index.has_duplicates:
        raise InputError("The table of authors lists an author twice. Keep one row for each.")
    return authors


def _profiles(authors: pd.DataFrame | None) -> pd.Series:
    if authors is None or "profile" not in authors.columns:
        return pd.Series([], dtype=str)
    return _by_name(authors)["profile"].dropna().astype(str)


def _writings(posts: pd.DataFrame, authors: pd.DataFrame | None) -> pd.Series:
    """Each author's profile, or failing that, their posts."""
    joined = posts.groupby("author")["text"].agg(" ".join)
    return _profiles(authors).reindex(joined.index).fillna(joined)


def _require_columns(table: object, name: str, columns: Sequence[str]) -> None:
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"Expected a DataFrame of {name}, not {type(table).__name__}.")
    if missing := [column for column in columns if column not in table.columns]:
        raise InputError(f"The {name} need a {missing[0]!r} column. They have: {list(table)}.")
