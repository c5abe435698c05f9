"""The data of Part II: Table 1, the precision of the labelling rules, Figure 1, and what is cut."""

import pandas as pd

from hsbook.authors.combined import load_combined
from hsbook.authors.corpora import load_with_context
from hsbook.authors.distant import RULES, english_words, rule_matches
from hsbook.common import BOOK_TOKENISER
from hsbook.multimodal.recipes import MAX_TOKENS, QUICK_TOKENS
from hsinterp.corpora import seed_accounts, top_accounts
from hsinterp.experiments import Experiment
from hsinterp.metrics import rate
from hsinterp.text import as_posts

_CORPORA = ("practice", "guest", "davidson")


def _label_counts() -> pd.DataFrame:
    posts = load_combined()
    return pd.crosstab(posts["source"], posts["label"].astype(str)).reset_index()


def _rule_precision() -> pd.DataFrame:
    posts, rows = load_combined(), []
    matches, is_hate = rule_matches(posts["text"], english_words()), posts["label"] == "hate"
    for source in ("all", *posts["source"].unique()):
        is_from = (posts["source"] == source) | (source == "all")
        for rule, says_hate in RULES.items():
            is_right = is_hate[is_from] == says_hate
            matched = is_right[matches.loc[is_from, rule]]
            counts = {"matched": len(matched), "right": matched.sum(), "base_rate": is_right.mean()}
            precision = rate(matched.sum(), len(matched))._asdict()
            rows.append({"source": source, "rule": rule} | counts | precision)
    return pd.DataFrame(rows)


def _seed_categories() -> pd.DataFrame:
    tables = []
    for corpus, column in {"practice": "category", "guest": "kind"}.items():
        training = load_with_context(corpus).posts.query("split == 'train'")
        is_seed = training["author"].isin(seed_accounts(training))
        hateful = training[is_seed & (training["label"] == "hate")].dropna(subset=column)
        usual = hateful.groupby("author")[column].agg(lambda found: found.mode()[0])
        counts = usual.value_counts().rename_axis("category").reset_index(name="seeds")
        tables.append(counts.assign(corpus=corpus))
    return pd.concat(tables)[["corpus", "category", "seeds"]]


def _graph(corpus: str) -> dict[str, object]:
    posts, edges, authors = load_with_context(corpus)
    seeds = seed_accounts(posts[posts["split"] == "train"])
    accounts = top_accounts(edges, seeds, authors.sizes["social_size"])
    follows_any = pd.Series(
        authors.look_up(list(posts["author"]))["social"].any(axis=1), posts.index
    )
    return {
        "corpus": corpus,
        "authors": len(authors.names),
        "edges": len(edges.dropna().query("source != target").drop_duplicates()),
        "seeds": len(seeds),
        "top_accounts": len(accounts),
        "communities_in_top": sum(name.startswith("community:") for name in accounts),
        "covered_train": follows_any[posts["split"] == "train"].mean(),
        "covered_test": follows_any[posts["split"] == "test"].mean(),
    }


def _communities() -> pd.DataFrame:
    posts = load_with_context("guest").posts
    counts = (posts["label"] == "hate").groupby(posts["community"]).agg(posts="size", hate="sum")
    ranked = counts.sort_values(["hate", "posts"], ascending=False, ignore_index=True)
    return ranked.set_axis(ranked.index + 1).rename_axis("rank").reset_index()


def _cuts(corpus: str, limit: int) -> dict[str, object]:
    posts = load_with_context(corpus).posts
    is_cut = pd.Series(
        [len(post.tokens) > limit for post in as_posts(posts, BOOK_TOKENISER)], posts.index
    )
    is_hate = posts["label"] == "hate"
    counts = {"posts": len(posts), "cut": is_cut.sum()}
    hateful = {"hateful": is_hate.sum(), "hateful_cut": (is_cut & is_hate).sum()}
    return {"corpus": corpus, "max_tokens": limit} | counts | hateful


_TABLES = {
    "corpora": _label_counts,
    "rules": _rule_precision,
    "seeds": _seed_categories,
    "graphs": lambda: pd.DataFrame(map(_graph, _CORPORA)),
    "communities": _communities,
    "cuts": lambda: pd.DataFrame(_cuts(corpus, QUICK_TOKENS) for corpus in _CORPORA),
    "long-cuts": lambda: pd.DataFrame(_cuts(corpus, MAX_TOKENS) for corpus in _CORPORA),
}


def split_tables(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Part rows by their ``table`` column, leaving each table only the columns that it fills."""
    return {
        f"multimodal-{name}": own.drop(columns="table").dropna(axis=1, how="all")
        for name, own in rows.groupby("table", sort=False)
    }


DATA = Experiment(
    name="multimodal-data",
    summary="Combined corpora, the precision of distant supervision, and the account graphs",
    jobs=[{"table": name} for name in _TABLES],
    run=lambda table: _TABLES[table](),
    settings={"max_tokens": [QUICK_TOKENS, MAX_TOKENS]},
    tables=split_tables,
)
