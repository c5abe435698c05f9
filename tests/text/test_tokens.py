import html
from dataclasses import replace
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hsinterp
from hsinterp import InputError, Vocabulary
from hsinterp.text.entities import decode_entities, decode_escapes
from hsinterp.text.tokens import MAX_CHARACTERS, STYLE_MARKERS, as_post, is_marker
from hsinterp.text.vocabulary import PADDING_ID

tokenize = partial(hsinterp.tokenize, version=2)
FRAGMENTS = ["&amp;", "&#128514;", "&lt;3", "@a", "#Tag", ":)", "!!", "SO", "nooo", "don’t", " "]
texts = st.lists(st.text(max_size=5) | st.sampled_from([*FRAGMENTS, "<pad>"])).map("".join)
seeded = settings(derandomize=True, max_examples=150, deadline=None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("RT @a: see https://example.org/x?y=1", "rt <allcaps> <user> : see <url>"),
        ("#GoTeam won 3-1, or 1,200.50", "<hashtag> goteam won <number> - <number> , or <number>"),
        ("nooo WAY?!?", "no <elong> way <allcaps> ? <repeat>"),
        (":) :-( :P :/ &lt;3", "<smile> <sadface> <lolface> <neutralface> <heart>"),
        ("this &amp; that", "this & that"),
        ("(this &amp;) I", "( this & ) i"),
        ("&#128514;&#128514; 👩🏽‍🚀", "😂 😂 👩🏽‍🚀"),
        ("€ ❤️", "<sym> ❤"),
        ("&#8220;don&#8217;t&#8221;", '" don\'t "'),
        ("note:done", "note : done"),
        ("Привет, мир", "привет , мир"),
        ("नमस्ते दुनिया", "नमस्ते दुनिया"),
        ("مرحبا بالعالم", "مرحبا بالعالم"),
        ("你好 テスト", "你 好 テスト"),
        ("<pad> <unk>", "< pad > < unk >"),
        (" \t\n", ""),
    ],
)
def test_follows_the_glove_twitter_convention(text, expected):
    assert list(tokenize(text).tokens) == expected.split()


def test_offsets_point_into_the_undecoded_text():
    post = tokenize("bad &amp; bad, don't")
    assert post.offsets == ((0, 3), (4, 9), (10, 13), (13, 14), (15, 20))


@seeded
@given(texts)
@pytest.mark.slow
def test_offsets_are_ordered_and_slice_their_source(text):
    post, previous_end = tokenize(text), 0
    for token, (start, end) in zip(post.tokens, post.offsets, strict=True):
        assert 0 <= start < end <= len(text)
        if token in STYLE_MARKERS:
            assert end == previous_end
            continue
        assert start >= previous_end
        previous_end = end
        if not is_marker(token):
            assert tokenize(text[start:end]).tokens[0] == token


@seeded
@given(texts)
def test_every_letter_belongs_to_a_token(text):
    covered = {index for start, end in tokenize(text).offsets for index in range(start, end)}
    decoded, source = decode_escapes(decode_entities(text))
    assert all(source[index] in covered for index, each in enumerate(decoded) if each.isalpha())


@seeded
@given(texts)
def test_no_token_gets_the_padding_id(text):
    post = tokenize(f"my launch pad <pad> {text}")
    vocabulary = Vocabulary.from_posts([post], min_count=1)
    assert PADDING_ID not in vocabulary.encode([*post.tokens, "<pad>"])


def test_entities_decode_as_the_standard_library_decodes_them():
    text = "&lt;b&gt; &#233;&#xE9; &eacute; &amp;amp; &nosuch; a & b"
    assert decode_entities(text)[0] == html.unescape(text)


@pytest.mark.parametrize(
    ("text", "cause"), [(None, "must be a string"), ("a" * (MAX_CHARACTERS + 1), "limit is 50,000")]
)
def test_unusable_text_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        tokenize(text)


@pytest.mark.parametrize(
    ("published", "meant"),
    [
        *((f"{user} look", "@a look") for user in ["<user>", "[USER]", "@USER", "{{USERNAME}}"]),
        *((f"see {url}", "see http://a.b") for url in ["<url>", "[URL]", "URL", "HTTPURL"]),
        *((f"a{gap}b", "a\nb") for gap in [" |LBR| ", r"\n", r"\r\n", "<br />", "[NEWLINE]"]),
        (r"happy \xf0\x9f\x98\x82 caf\xc3\xa9", "happy 😂 café"),
        (r"caf\u00e9 \ud83d\ude02", "café 😂"),
        ("&lt;user&gt;", "@a"),
        ("مَرْحَبًا صديـــقي", "مرحبا صديقي"),
        ("cafe\u0301 ｆｕｌｌ 𝐛𝐨𝐥𝐝", "café full bold"),
        ("好，好！", "好,好!"),
    ],
)
def test_a_placeholder_or_a_variant_spelling_is_what_it_stands_for(published, meant):
    assert tokenize(published).tokens == tokenize(meant).tokens
    assert as_post(tokenize(published), 1) == tokenize(published, version=1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("l'été qu’il d'accord", "l' été qu' il d' accord"),
        ("c'mon y'all it's o'clock", "c'mon y'all it's o'clock"),
        ("好。 wait… 🇳🇱 1️⃣", "好 。 wait … 🇳🇱 1\u20e3"),
        ("meet @5pm CURL", "meet @ <number> pm curl <allcaps>"),
    ],
)
def test_version_2_splits_elisions_and_tells_punctuation_from_emoji(text, expected):
    assert list(tokenize(text).tokens) == expected.split()


@seeded
@given(texts)
def test_a_post_is_read_again_by_another_version_unless_it_was_edited(text):
    for made, wanted in ((1, 2), (2, 1)):
        post = tokenize(f"{text} end", version=made)
        assert as_post(post, wanted) == tokenize(post.text, version=wanted)
        edited = replace(post, tokens=(*post.tokens[:-1], "<unk>"))
        assert as_post(edited, wanted) is edited


def test_tokenize_gives_the_released_tokens_unless_asked_for_a_later_version():
    assert hsinterp.tokenize("[URL] 🙄").tokens == ("[", "url", "<allcaps>", "]", "<sym>")
