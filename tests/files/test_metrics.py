import pandas as pd
import pytest

import elemap as em

SYMBOLS = ["Na", "K", "Cl"]
# Each puts K 5 from Na, and Cl 12 from Na.
SAVED = {
    "numbered.csv": "Z,element,place\n11,Na,0\n19,K,5\n17,Cl,12\n",
    "atomic.csv": "element,Z,place\nNa,11,0\nK,19,5\nCl,17,12\n",
    "indexed.csv": ",element,place\n0,Na,0\n1,K,5\n2,Cl,12\n",
    "place_first.csv": "place,element\n0,Na\n5,K\n12,Cl\n",
    "named.csv": "symbol,name,place\nNa,sodium,0\nK,potassium,5\nCl,chlorine,12\n",
    "gaps.csv": "element,place\nHe,\nNa,0\nNe,n/a\nK,5\nCl,12\n",
    "capitals.csv": "ELEMENT,PLACE\nNA,0\nK,5\nCL,12\n",
    "across.csv": "Na,K,Cl\n0,5,12\n",
    "series.csv": ",0\nNa,0\nK,5\nCl,12\n",
    "frame.csv": ",0,1\nNa,0,0\nK,3,4\nCl,0,12\n",
    "square.csv": "Na,K,Cl\n0,5,12\n5,0,9\n12,9,0\n",
    "from_r.csv": '"Na","K","Cl"\n"Na",0,5,12\n"K",5,0,9\n"Cl",12,9,0\n',
    "shouted.csv": "ELEMENT,NA,K,CL\nNa,0,5,12\nK,5,0,9\nCl,12,9,0\n",
    "commas.csv": "element;place\nNa;0,125\nK;5,125\nCl;12,125\n",
    "upper.csv": ",Na,K,Cl\nNa,0,5,12\nK,,0,9\nCl,,,0\n",
    "lower.csv": ",Na,K,Cl\nNa,,,\nK,5,,\nCl,12,9,\n",
    "columns.json": '{"place": {"Na": 0, "K": 5, "Cl": 12}}',
    "rows.json": '{"Na": {"a": 0, "b": 0}, "K": {"b": 4, "a": 3}, "Cl": {"a": 0, "b": 12}}',
}


@pytest.mark.parametrize("name", SAVED)
def test_a_metric_is_read_as_people_save_it(name, tmp_path):
    (tmp_path / name).write_text(SAVED[name])
    assert em.cdist("Na", SYMBOLS, em.read_metric(tmp_path / name)).tolist() == [[0, 5, 12]]


@pytest.mark.parametrize("name", ["atomic", "magpie"])
def test_a_saved_element_table_is_the_same_metric(name, tmp_path):
    em.element_table(name).to_csv(tmp_path / "table.csv")
    saved = em.read_metric(tmp_path / "table.csv")
    assert em.pdist(SYMBOLS, saved) == pytest.approx(em.pdist(SYMBOLS, name))


@pytest.mark.parametrize("writer", ["to_json", "to_parquet"])
def test_costs_are_read_as_pandas_writes_them(writer, tmp_path):
    path = tmp_path / writer.replace("_", ".")
    getattr(pd.DataFrame([[0, 5, 12], [5, 0, 9], [12, 9, 0]], SYMBOLS, SYMBOLS), writer)(path)
    assert em.pdist(SYMBOLS, em.read_metric(path)).tolist() == [5, 12, 9]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "element,place\nNa,0,5\nK,2,5\nCl,9,5\n", "line 2 has too many cells"),
        ("a.csv", "element,place\nNa,0\nK,5?\nCl,9\n", "line 3: '5\\?' is not a number"),
        ("a.csv", 'element,place\nNa,1\nK,5\nCl,"1,500"\n', "1,500 may be"),
        ("a.csv", "element;place\nNa;0,5\nK;5\nCl;1.500\n", "1.500 may be"),
        ("a.csv", "a,b,cost\nNa,K,3\nK,Cl,7\nCl,Na,9\n", "two columns of elements"),
        ("a.csv", "element\nNa\nK\n", "a column of elements and one of numbers"),
        ("a.csv", "element,place\n", "a column of elements and one of numbers"),
        ("a.json", '{"Na": 0, "K": 3, "K": 5}', "'K' twice"),
        ("a.json", "{}", "no elements"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(name, content, message, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(em.InputError, match=message):
        em.read_metric(tmp_path / name)
