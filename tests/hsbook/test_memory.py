import jax

from hsbook.multimodal.fitting import turn_to


def test_programs_are_kept_within_a_piece_of_work_and_forgotten_between_two(monkeypatch):
    forgotten = []
    for at, work in enumerate(["gru", "gru", "cnn", "cnn", "gru"]):
        monkeypatch.setattr(jax, "clear_caches", lambda at=at: forgotten.append(at))
        turn_to(work)
    assert forgotten == [0, 2, 4]
