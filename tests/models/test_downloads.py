"""Models from a hub, in a cache that other programs share."""

from pathlib import Path

import pytest
from huggingface_hub import constants, hf_hub_download

import hsinterp
from hsinterp import DataError, InputError

pytestmark = pytest.mark.slow
FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


@pytest.fixture(params=["HSINTERP_OFFLINE", "HF_HUB_OFFLINE"])
def go_offline(request, monkeypatch):
    def go_offline():
        if request.param == "HF_HUB_OFFLINE":
            monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
        else:
            monkeypatch.setenv("HSINTERP_OFFLINE", "1")
        return request.param

    return go_offline


def transfers(hub):
    return sum(path.startswith("/chunks/") for path in hub.requests)


def rot(path):
    path.chmod(0o644)
    path.write_bytes(path.read_bytes()[:-1] + b"?")


@pytest.mark.parametrize("own_cache", [False, True])
def test_a_model_is_downloaded_once_and_then_needs_no_hub(hub, own_cache, tmp_path, monkeypatch):
    if own_cache:
        monkeypatch.setenv("HSINTERP_CACHE", str(tmp_path / "ours"))
    hub.lacks = ("tokenizer_config.json",)
    assert hsinterp.load("hf:tiny/bert").base[:2] == ("tiny/bert", "ab" * 20)
    [weights] = (tmp_path / "ours" if own_cache else hub.cache).rglob("model.safetensors")
    assert weights.resolve().name in hub.weights  # The layout that Xet gives.
    assert transfers(hub) == 1
    hub.requests.clear()
    hsinterp.load("hf:tiny/bert")
    assert hub.requests == []


def test_weights_that_another_model_shares_are_kept_and_not_fetched_again(hub, fixtures):
    theirs = Path(hf_hub_download("tiny/twin", "model.safetensors"))
    hsinterp.load("hf:tiny/bert")
    assert theirs.read_bytes() == (fixtures / "bert" / "model.safetensors").read_bytes()
    assert transfers(hub) == 1


def test_what_another_program_cached_opens_offline(hub, go_offline):
    for name in FILES:
        hf_hub_download("tiny/bert", name)
    hub.requests.clear()
    switch = go_offline()
    assert hsinterp.load("hf:tiny/bert").labels[0] == "hate"
    with pytest.raises(DataError, match=f"not here, and {switch}"):
        hsinterp.load("hf:tiny/roberta")
    assert hub.requests == []


def test_a_damaged_download_is_named_and_the_next_try_mends_it(hub):
    hub.garbles = True
    with pytest.raises(DataError, match=r"model\.safetensors of hf:tiny/bert is damaged"):
        hsinterp.load("hf:tiny/bert")
    hub.garbles = False
    assert hsinterp.load("hf:tiny/bert").labels[0] == "hate"


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json"])
@pytest.mark.parametrize("cached_as", ["tiny/bert", "tiny/twin"])
def test_a_damaged_file_in_the_cache_is_replaced(hub, fixtures, cached_as, name):
    rot(Path(hf_hub_download(cached_as, name)))
    hsinterp.load("hf:tiny/bert")
    mended = Path(hf_hub_download("tiny/bert", name, local_files_only=True))
    assert mended.read_bytes() == (fixtures / "bert" / name).read_bytes()


def test_offline_a_damaged_file_is_named_and_nothing_is_deleted(hub, go_offline):
    hsinterp.load("hf:tiny/bert")
    rot(next(hub.cache.rglob("model.safetensors")))
    before, switch = set(hub.cache.rglob("*")), go_offline()
    with pytest.raises(DataError, match=f"is damaged. {switch}"):
        hsinterp.load("hf:tiny/bert")
    assert set(hub.cache.rglob("*")) == before


def test_a_missing_model_and_a_dead_network_are_told_apart(hub, monkeypatch):
    with pytest.raises(DataError, match="no such public model"):
        hsinterp.load("hf:tiny/nothing")
    with pytest.raises(InputError, match="hf:OWNER/NAME"):
        hsinterp.load("hf:https://example.org/a")
    for name in FILES:
        hf_hub_download("tiny/bert", name)
    for name in ("config.json", "tokenizer.json"):
        hf_hub_download("tiny/roberta", name)

    def unreachable(*_, **__):
        raise OSError("Network is unreachable")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", unreachable)
    assert hsinterp.load("hf:tiny/bert").labels[0] == "hate"
    with pytest.raises(DataError, match=r"unreachable.*Check the network"):
        hsinterp.load("hf:tiny/roberta")
