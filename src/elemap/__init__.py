"""Find similar compounds and recommend unreported ones from a chemical formula.

Names load on first use, so that importing the package costs neither Numba nor pandas.
"""

from typing import TYPE_CHECKING

from elemap.runtime.lazy import lazy_names

if TYPE_CHECKING:
    from elemap import learn as learn
    from elemap import plots as plots
    from elemap.chemistry.composition import Composition as Composition
    from elemap.chemistry.compositions import Compositions as Compositions
    from elemap.chemistry.descriptors import describe as describe
    from elemap.chemistry.formula import FormulaError as FormulaError
    from elemap.chemistry.formula import FormulaOptions as FormulaOptions
    from elemap.chemistry.formula import parse as parse
    from elemap.chemistry.reading import read_formulas as read_formulas
    from elemap.database.database import Database as Database
    from elemap.files.metrics import read_metric as read_metric
    from elemap.maps.map import Map as Map
    from elemap.metric.features import element_table as element_table
    from elemap.metric.features import featurize as featurize
    from elemap.metric.index import Index as Index
    from elemap.metric.matrix import cdist as cdist
    from elemap.metric.matrix import paired_distances as paired_distances
    from elemap.metric.matrix import pdist as pdist
    from elemap.metric.pair import distance as distance
    from elemap.metric.pair import explain as explain
    from elemap.recommend.elements import element_similarity as element_similarity
    from elemap.recommend.evaluation import evaluate as evaluate
    from elemap.recommend.family import family as family
    from elemap.recommend.recommender import Recommender as Recommender
    from elemap.runtime.errors import InputError as InputError
    from elemap.stability.checker import Stability as Stability
else:
    __getattr__, __dir__, __all__ = lazy_names(
        __name__,
        {
            "Composition": "chemistry.composition",
            "Compositions": "chemistry.compositions",
            "Database": "database.database",
            "FormulaError": "chemistry.formula",
            "FormulaOptions": "chemistry.formula",
            "Index": "metric.index",
            "InputError": "runtime.errors",
            "Map": "maps.map",
            "Recommender": "recommend.recommender",
            "Stability": "stability.checker",
            "cdist": "metric.matrix",
            "describe": "chemistry.descriptors",
            "distance": "metric.pair",
            "element_similarity": "recommend.elements",
            "element_table": "metric.features",
            "evaluate": "recommend.evaluation",
            "family": "recommend.family",
            "featurize": "metric.features",
            "explain": "metric.pair",
            "paired_distances": "metric.matrix",
            "parse": "chemistry.formula",
            "pdist": "metric.matrix",
            "read_formulas": "chemistry.reading",
            "read_metric": "files.metrics",
        },
        subpackages=("learn", "plots"),
    )
