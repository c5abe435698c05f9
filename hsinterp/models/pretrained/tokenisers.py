"""A pretrained model's tokeniser, from ``tokenizer.json`` or from the files that came before it."""

import json
from pathlib import Path

from tokenizers import AddedToken, Tokenizer, implementations, processors

from hsinterp.errors import CheckpointError
from hsinterp.models.pretrained.families import Config, read_json
from hsinterp.models.pretrained.hub import Source
from hsinterp.text.pieces import PieceTokeniser

_OLDER_FILES = {"bert": "vocab.txt", "distilbert": "vocab.txt", "roberta": "vocab.json"}
_USUAL_CLASSES = ("Bert", "DistilBert", "Roberta", "XLMRoberta")
# The pieces that have a role, and their usual names.
_ROLES = {
    "unk": ("[UNK]", "<unk>"),
    "pad": ("[PAD]", "<pad>"),
    "cls": ("[CLS]", "<s>"),
    "sep": ("[SEP]", "</s>"),
    "mask": ("[MASK]", "<mask>"),
    "bos": (),
    "eos": (),
}
# As in transformers, these settings overrule the file. Each is given with its name there.
_OVERRULING = {
    "BertNormalizer": {
        "do_lower_case": "lowercase",
        "strip_accents": "strip_accents",
        "tokenize_chinese_chars": "handle_chinese_chars",
    },
    "ByteLevel": {"add_prefix_space": "add_prefix_space"},
    "Metaspace": {"prepend_scheme": "prepend_scheme"},
}


def read_settings(source: Source) -> Config:
    """What ``tokenizer_config.json`` holds, over the older file that names the special pieces."""
    paths = map(source.find, ("special_tokens_map.json", "tokenizer_config.json"))
    return {name: value for path in paths if path for name, value in read_json(path).items()}


def _text(token: str | Config) -> str:
    return token["content"] if isinstance(token, dict) else token


def find_tokeniser(source: Source, config: Config, settings: Config) -> Path | None:
    """The file from which the tokeniser can be built here, if there is one."""
    kind = settings.get("tokenizer_class") or config.get("tokenizer_class") or "Bert"
    older = _OLDER_FILES.get(config.get("model_type", ""))
    is_usual = kind.removesuffix("Fast").removesuffix("Tokenizer") in _USUAL_CLASSES
    return source.find("tokenizer.json", *([older] if older and is_usual else []))


def read_tokeniser(
    source: Source, path: Path, settings: Config, size: int, plain_text: bool
) -> PieceTokeniser:
    """The tokeniser in ``path``, for an embedding table of ``size`` rows."""
    merges = source.require("merges.txt") if path.name == "vocab.json" else None
    try:
        splitter = _build(path, merges)
    except Exception as error:  # The library raises nothing more particular.
        raise CheckpointError(f"{path} is damaged: {error}.") from error
    _add_tokens(splitter, source, settings, has_added=path.name == "tokenizer.json")
    if splitter.get_vocab_size() > size:
        raise CheckpointError(f"The tokeniser of {source} has more pieces than its weights have.")
    names = {role: [_text(settings.get(f"{role}_token") or ""), *_ROLES[role]] for role in _ROLES}

    def id_of(role: str) -> int:
        found = [id_ for name in names[role] if (id_ := splitter.token_to_id(name)) is not None]
        if not found:
            raise CheckpointError(f"The tokeniser of {source} has no {role}_token.")
        return found[0]

    specification = _overruled(json.loads(splitter.to_str()), settings)
    for added in specification["added_tokens"]:
        # A typed special piece is read as text. One with no role, such as [USER], is a word.
        added["special"] &= any(added["content"] in each for each in names.values())
    side = settings.get("truncation_side") or (splitter.truncation or {}).get("direction")
    compact = json.dumps(specification, ensure_ascii=False, separators=(",", ":"))
    return PieceTokeniser(compact, id_of("unk"), id_of("pad"), size, plain_text, side == "left")


def _build(path: Path, merges: Path | None) -> Tokenizer:
    if path.name == "tokenizer.json":
        return Tokenizer.from_file(str(path))
    if merges is None:
        return Tokenizer.from_str(implementations.BertWordPieceTokenizer(str(path)).to_str())
    pairs = implementations.ByteLevelBPETokenizer(str(path), str(merges))
    splitter = Tokenizer.from_str(pairs.to_str())
    closing, opening = ((name, splitter.get_vocab()[name]) for name in ("</s>", "<s>"))
    splitter.post_processor = processors.RobertaProcessing(closing, opening, True, False)
    return splitter


def _overruled(specification: Config, settings: Config) -> Config:
    if "add_prefix_space" in settings:
        scheme = "always" if settings["add_prefix_space"] else "never"
        settings = settings | {"prepend_scheme": scheme}
    splitting = specification["pre_tokenizer"] or {}
    for step in (specification["normalizer"] or {}, *splitting.get("pretokenizers", [splitting])):
        names = _OVERRULING.get(step.get("type", ""), {})
        step |= {ours: settings[theirs] for theirs, ours in names.items() if theirs in settings}
    return specification


def _add_tokens(splitter: Tokenizer, source: Source, settings: Config, has_added: bool) -> None:
    """Add the words that were given pieces of their own in fine-tuning, if they are lacking."""
    listed = {int(id_): each for id_, each in settings.get("added_tokens_decoder", {}).items()}
    if not (listed or has_added) and (path := source.find("added_tokens.json")):
        listed = {id_: {"content": word} for word, id_ in read_json(path).items()}
    present = splitter.get_added_tokens_decoder()
    splitter.add_tokens([AddedToken(**listed[id_]) for id_ in sorted(listed.keys() - present)])
    extra = settings.get("additional_special_tokens") or settings.get("extra_special_tokens") or []
    names = map(_text, extra.values() if isinstance(extra, dict) else extra)
    special = {token.content for token in present.values()}
    splitter.add_special_tokens([name for name in names if name not in special])
