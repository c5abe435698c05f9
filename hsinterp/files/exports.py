"""What Twitter and Prodigy export, turned into records that hold a whole text and a true label."""

import re
from typing import Any

from hsinterp.errors import warn
from hsinterp.files.fields import Records
from hsinterp.files.request import Request

_RETWEET = re.compile(r"RT @\w+: ")


def as_posts(records: Records, request: Request) -> Records:
    """The records, with tweets made whole and rejected suggestions left out."""
    tweets = _whole_tweets(records) if request.text_column is None else records
    if request.labelled and request.label_column != "answer":
        return _accepted(tweets, request)
    return tweets


def _whole_tweets(records: Records) -> Records:
    """Twitter cuts a long tweet or a retweet short, and keeps the rest in another field."""
    key = ""
    for place, record in records:
        for tweet in (record, _inner(record, "tweet"), _inner(record, "data")):
            if text := _whole_text(tweet):
                # The first tweet decides the field that is read, and the others must not rival it.
                key = key or ("text" if "text" in tweet else "full_text")
                tweet[key] = text
                for other in {"text", "full_text", "extended_tweet"} - {key}:
                    tweet.pop(other, None)
        yield place, record


def _whole_text(tweet: Any) -> str | None:
    text = _own_text(tweet)
    retweet = text and text.endswith("…") and _RETWEET.match(text)
    if retweet and (original := _own_text(_retweeted(tweet))):
        return retweet[0] + original
    return text


def _own_text(tweet: Any) -> str | None:
    places = (
        _inner(_inner(tweet, "note_tweet"), "text"),
        _inner(_inner(tweet, "extended_tweet"), "full_text"),
        _inner(tweet, "full_text"),
        _inner(tweet, "text"),
    )
    return next((text for text in places if text and isinstance(text, str)), None)


def _inner(record: Any, key: str) -> Any:
    return record.get(key) if isinstance(record, dict) else None


def _objects(items: Any) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _retweeted(tweet: dict[str, Any]) -> Any:
    references = _objects(tweet.get("referenced_tweets"))
    retweeted = (each for each in references if each.get("type") == "retweeted")
    return next(retweeted, tweet.get("retweeted_status"))


def tweets_of_page(record: Any) -> list[Any] | None:
    """The tweets of a response from version 2 of Twitter's API, or None if it is not one."""
    tweets = _objects(_inner(record, "data"))
    if not tweets or "text" in record or not {"meta", "includes"} & record.keys():
        return None
    included = _objects(_inner(record.get("includes"), "tweets"))
    by_id = {str(tweet.get("id")): tweet for tweet in included}
    for tweet in tweets:
        for reference in _objects(tweet.get("referenced_tweets")):
            original = by_id.get(str(reference.get("id")))
            reference.setdefault("text", _own_text(original))
    return record["data"]


def _accepted(records: Records, request: Request) -> Records:
    """Prodigy stores the label that it suggested, and beside it what the annotator answered."""
    skipped = 0
    for place, record in records:
        answer = _inner(record, "answer")
        if answer in ("reject", "ignore"):
            skipped += 1
            continue
        if answer == "accept" and "accept" in record and request.label_column is None:
            record["label"] = record["accept"]  # The options that were ticked.
        yield place, record
    if skipped:
        warn(
            f"{skipped} row(s) of {request.name} were rejected or ignored by the annotator, and "
            "are skipped. If every row asks about one label, use --label-column answer."
        )
