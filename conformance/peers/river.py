"""river, a row at a time: `learn_one` and `predict_proba_one`, on dicts that hold every column."""

import river
from river import naive_bayes

from conformance.adapters.driver import Request
from conformance.peers.serving import Reply, serve

THEIR_NAMES = {"alpha": "alpha", "binarize": "true_threshold"}
MOST_COMPLEMENT_COLUMNS = 10_000


def answer(request: Request) -> Reply:
    if request["estimator"] == "ComplementNB" and len(request["X"][0]) > MOST_COMPLEMENT_COLUMNS:
        return {"unsupported": "wide rows in complement, whose time is quadratic in their width"}
    given = request["parameters"]
    parameters = {THEIR_NAMES[name]: value for name, value in given.items() if value is not None}
    model = getattr(naive_bayes, request["estimator"])(**parameters)
    X, y = request["X"], request["y"]
    for rows in request["batches"] or [range(len(y))]:
        for i in rows:
            model.learn_one(dict(enumerate(X[i])), y[i])

    classes, queries = sorted(set(y)), [dict(enumerate(row)) for row in request["queries"]]
    scores = map(model.joint_log_likelihood, queries)
    probabilities = map(model.predict_proba_one, queries)
    return {
        "class_count_": [model.class_counts[c] for c in classes],
        "predict_joint_log_proba": [[row[c] for c in classes] for row in scores],
        "predict_proba": [[row[c] for c in classes] for row in probabilities],
        "predict": [model.predict_one(row) for row in queries],
    }


if __name__ == "__main__":
    models = {
        "BernoulliNB": ["alpha", "binarize", "partial_fit"],
        "ComplementNB": ["alpha", "partial_fit"],
        "GaussianNB": ["partial_fit"],
        "MultinomialNB": ["alpha", "partial_fit"],
    }
    models = {name: [*own, "labels", "string_labels"] for name, own in models.items()}
    serve(
        answer, name="river", version=river.__version__, models=models, conventions={"epsilon": 0}
    )
