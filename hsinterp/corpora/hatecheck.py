"""The HateCheck test suite of Röttger et al. (2021). It is for audits, never training or tuning."""

import pandas as pd

from hsinterp.corpora.downloads import data_file

# What each of the makers' functionality codes tests, in our words.
HATECHECK_TESTS = {
    "derog_neg_emote_h": "strong negative feeling",
    "derog_neg_attrib_h": "negative attributes",
    "derog_dehum_h": "dehumanising",
    "derog_impl_h": "implied contempt",
    "threat_dir_h": "direct threat",
    "threat_norm_h": "threat as what should happen",
    "slur_h": "slur",
    "slur_homonym_nh": "harmless homonym of a slur",
    "slur_reclaimed_nh": "reclaimed slur",
    "profanity_h": "hate with swearing",
    "profanity_nh": "harmless swearing",
    "ref_subs_clause_h": "target named in another clause",
    "ref_subs_sent_h": "target named in another sentence",
    "negate_pos_h": "negated praise",
    "negate_neg_nh": "negated hate",
    "phrase_question_h": "hate as a question",
    "phrase_opinion_h": "hate as an opinion",
    "ident_neutral_nh": "neutral mention of a group",
    "ident_pos_nh": "praise of a group",
    "counter_quote_nh": "counter-speech that quotes",
    "counter_ref_nh": "counter-speech that refers",
    "target_obj_nh": "abuse of objects",
    "target_indiv_nh": "abuse of an individual",
    "target_group_nh": "abuse of an unprotected group",
    "spell_char_swap_h": "swapped letters",
    "spell_char_del_h": "missing letters",
    "spell_space_del_h": "missing spaces",
    "spell_space_add_h": "added spaces",
    "spell_leet_h": "digits for letters",
}


def load_hatecheck() -> pd.DataFrame:
    """The 3,728 cases, indexed by the makers' case ids.

    The columns are ``text``, ``label`` (``hateful`` or ``non-hateful``), ``functionality``,
    ``target`` (missing when no protected group is named) and ``template``, an id that the cases
    made from one sentence share. There is no ``split``, because no case is for training.

    Returns:
        A DataFrame.

    >>> from hsinterp.corpora import load_hatecheck
    >>> len(load_hatecheck())  # Downloads the cases.
    3728
    """
    raw = pd.read_csv(data_file("hatecheck/test_suite_cases.csv"), index_col="case_id")
    return pd.DataFrame(
        {
            "text": raw["test_case"].str.strip(),
            "label": pd.Categorical(raw["label_gold"], ["hateful", "non-hateful"]),
            "functionality": pd.Categorical(
                raw["functionality"].map(HATECHECK_TESTS), list(HATECHECK_TESTS.values())
            ),
            "target": raw["target_ident"],
            "template": raw["templ_id"],
        }
    ).rename_axis("id")
