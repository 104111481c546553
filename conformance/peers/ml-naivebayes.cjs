// npm's ml-naivebayes, found through NODE_PATH. It gives labels, but no probabilities.

const { createInterface } = require("node:readline");
const library = require("ml-naivebayes");

function answer({ estimator, X, y, queries }) {
  const model = new library[estimator]();
  model.train(X, y);
  const predict = model.predict(queries);
  if (estimator === "GaussianNB") return { predict, theta_: model.means };
  return {
    predict,
    class_log_prior_: model.priorProbability.to1DArray(),
    feature_log_prob_: model.conditionalProbability.to2DArray(),
  };
}

const say = (content) => console.log(JSON.stringify(content));

say({
  protocol: 1,
  name: "ml-naivebayes",
  version: require("ml-naivebayes/package.json").version,
  precision: "float64",
  models: { GaussianNB: [], MultinomialNB: [] },
  conventions: { variance: "N-1", epsilon: 0 },
});
createInterface({ input: process.stdin }).on("line", (line) => {
  const request = JSON.parse(line);
  try {
    say({ id: request.id, ...answer(request) });
  } catch (error) {
    say({ id: request.id, error: String(error) });
  }
});
