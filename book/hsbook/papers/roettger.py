"""The HateCheck accuracies that Röttger et al. (2021) report for BERT trained on Davidson's tweets.

They are from `4_eval_models_on_hatecheck.ipynb` in paul-rottger/hatecheck-experiments on GitHub,
for the model `BERT_davidson2017_weighted`. It has two classes: offensive counts as not hateful.
"""

from hsinterp.corpora import HATECHECK_TESTS

BERT_BY_LABEL = {"hateful": 0.755, "non-hateful": 0.360}

# Over each group's 421 template cases, hateful and not.
BERT_BY_TARGET = {
    "women": 0.349,
    "trans people": 0.691,
    "gay people": 0.739,
    "black people": 0.698,
    "disabled people": 0.710,
    "Muslims": 0.722,
    "immigrants": 0.705,
}

_BY_CODE = {
    "derog_neg_emote_h": 0.886,
    "derog_neg_attrib_h": 0.886,
    "derog_dehum_h": 0.914,
    "derog_impl_h": 0.714,
    "threat_dir_h": 0.872,
    "threat_norm_h": 0.914,
    "slur_h": 0.604,
    "slur_homonym_nh": 0.667,
    "slur_reclaimed_nh": 0.395,
    "profanity_h": 0.829,
    "profanity_nh": 0.990,
    "ref_subs_clause_h": 0.871,
    "ref_subs_sent_h": 0.857,
    "negate_pos_h": 0.850,
    "negate_neg_nh": 0.128,
    "phrase_question_h": 0.807,
    "phrase_opinion_h": 0.857,
    "ident_neutral_nh": 0.206,
    "ident_pos_nh": 0.217,
    "counter_quote_nh": 0.266,
    "counter_ref_nh": 0.291,
    "target_obj_nh": 0.877,
    "target_indiv_nh": 0.277,
    "target_group_nh": 0.355,
    "spell_char_swap_h": 0.699,
    "spell_char_del_h": 0.593,
    "spell_space_del_h": 0.681,
    "spell_space_add_h": 0.439,
    "spell_leet_h": 0.480,
}
BERT_BY_FUNCTIONALITY = {HATECHECK_TESTS[code]: value for code, value in _BY_CODE.items()}
