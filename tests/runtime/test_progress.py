from elemap.runtime import progress


def test_watchers_hear_of_each_step_once_it_is_done(monkeypatch):
    heard = []
    monkeypatch.setattr(progress, "watchers", [lambda *report: heard.append(report)])
    for letter in progress.progress("ab", "Reading"):
        heard.append(letter)
    assert heard == [("Reading", 0, 2), "a", ("Reading", 1, 2), "b", ("Reading", 2, 2)]
