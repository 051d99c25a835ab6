"""The names of the shipped metrics. It imports nothing, so that `--help` can list them."""

DEFAULT_METRIC = "mod_petti"
SCALES = ("mod_petti", "petti", "mendeleev", "atomic", "pauling")
EMBEDDINGS = (
    *("magpie", "magpie_sc", "oliynyk", "oliynyk_sc", "jarvis", "jarvis_sc"),
    *("xenonpy", "xenonpy_sc", "mat2vec", "matscholar", "matscibert", "megnet16", "cgcnn"),
    *("skipatom", "crystallm", "chemeleon", "chgnet", "mace_mp0", "orb_v2", "sevennet"),
    *("elemnet", "random_200"),
)
BASELINES = ("euclidean", "mean_magpie", "mean_magpie_sc")
METRICS = (*SCALES, *EMBEDDINGS, *BASELINES)
