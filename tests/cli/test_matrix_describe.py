from pathlib import Path

import numpy as np


def test_a_row_with_an_element_that_the_metric_lacks_keeps_its_place(run):
    Path("scale.csv").write_text("element,place\nNa,1\nK,2\nCl,9\n")
    Path("a.txt").write_text("NaCl\nLiCl\nKCl\n")
    result = run("matrix", "a.txt", "--metric", "scale.csv", "-o", "d.npy")
    assert result.exit_code == 3
    assert "a.txt, line 2: the metric scale.csv has no value for Li" in result.stderr
    expected = [[0, np.nan, 0.5], [np.nan] * 3, [0.5, np.nan, 0]]
    np.testing.assert_array_equal(np.load("d.npy"), expected)


def test_central_european_text_is_read_once_its_encoding_is_named(run):
    Path("a.csv").write_bytes("formula,made in\nNaCl,Łódź\n".encode("cp1250"))
    result = run("describe", "a.csv", "--encoding", "cp1250", "--format", "csv")
    assert result.stdout.splitlines()[1].startswith("NaCl,Łódź,14,")
