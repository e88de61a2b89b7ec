"""The scikit-learn checks that neither estimator can pass."""


def expected_failures(estimator):
    reason = (
        "The check wants a weighted fit to shuffled rows to equal a fit to repeated rows, to 1e-7. "
        "Members' random starts, folds and row orders depend on the number and order of the rows."
    )
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }
