"""Posts that were labelled more than once: in several rows, or by a list in one."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from hsinterp.errors import InputError, warn

_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|(-?[0-9.]+)""")


class Ballot(NamedTuple):
    """One label given to the post of one row."""

    row: int
    text: str
    label: str
    split: str | None


def listed_labels(cell: Any) -> list[Any]:
    """The labels in a cell. CSV stores a list as text.

    >>> listed_labels("['hate', 'insult']"), listed_labels("[0 2]"), listed_labels("[none]")
    (['hate', 'insult'], ['0', '2'], ['[none]'])
    """
    is_bracketed = isinstance(cell, str) and cell.startswith("[") and cell.endswith("]")
    if is_bracketed and not _ITEM.sub("", cell[1:-1]).strip(", "):
        return ["".join(groups) for groups in _ITEM.findall(cell)]
    return cell if isinstance(cell, list) else [cell]


def _by_text(ballots: Sequence[Ballot]) -> list[list[Ballot]]:
    """Empty texts are not one post, and a test row has no say in a training row's label."""
    groups: defaultdict[tuple[str | int, str], list[Ballot]] = defaultdict(list)
    for ballot in ballots:
        groups[ballot.text.strip() or ballot.row, (ballot.split or "").casefold()].append(ballot)
    return list(groups.values())


def warn_of_conflicts(ballots: Sequence[Ballot], file: str) -> None:
    """Count the repeated texts, if the labels of any disagree."""
    repeated = [group for group in _by_text(ballots) if len(group) > 1]
    if conflicts := sum(len({ballot.label for ballot in group}) > 1 for group in repeated):
        warn(
            f"{len(repeated):,} text(s) in {file} are repeated, {conflicts:,} with conflicting "
            "labels. Every row is kept. If a row is one annotator's label, take the majority "
            "with --vote (vote=True in Python)."
        )


def majority(ballots: Sequence[Ballot], file: str) -> list[tuple[list[int], str]]:
    """The rows of each text, and its commonest label. A tie leaves it out."""
    groups, winners = _by_text(ballots), []
    for group in groups:
        (label, votes), *runner_up = Counter(ballot.label for ballot in group).most_common(2)
        if not runner_up or votes > runner_up[0][1]:
            winners.append(([ballot.row for ballot in group], label))
    if not winners:
        raise InputError(f"The vote is tied for every text in {file}, so none has a label.")
    if tied := len(groups) - len(winners):
        warn(f"The vote is tied for {tied:,} text(s) in {file}, which are left out.")
    return winners
