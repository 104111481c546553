// Weka's naive Bayes classifiers. Java runs this file as it is, given Weka and Gson.

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import weka.classifiers.Classifier;
import weka.classifiers.UpdateableClassifier;
import weka.classifiers.bayes.ComplementNaiveBayes;
import weka.classifiers.bayes.NaiveBayes;
import weka.classifiers.bayes.NaiveBayesMultinomial;
import weka.classifiers.bayes.NaiveBayesMultinomialUpdateable;
import weka.classifiers.bayes.NaiveBayesSimple;
import weka.classifiers.bayes.NaiveBayesUpdateable;
import weka.core.Attribute;
import weka.core.FastVector;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.SparseInstance;
import weka.core.Version;

public class WekaAdapter {
  static final Gson JSON = new GsonBuilder().serializeSpecialFloatingPointValues().create();

  static class Request {
    String id, estimator, layout;
    Map<String, Object> parameters;
    double[][] X, queries;
    int[] y;
    int[][] batches;
    double[] sample_weight;
  }

  static Attribute nominal(String name, int size) {
    FastVector values = new FastVector();
    for (int k = 0; k < size; k++) values.addElement("v" + k);
    return new Attribute(name, values);
  }

  // Codes have every value up to the largest in training. The class comes last.
  static Instances header(Request request) {
    FastVector attributes = new FastVector();
    for (int j = 0; j < request.X[0].length; j++) {
      double largest = 0;
      for (double[] row : request.X) largest = Math.max(largest, row[j]);
      attributes.addElement(switch (request.estimator) {
        case "BernoulliNB" -> nominal("x" + j, 2);
        case "CategoricalNB" -> nominal("x" + j, (int) largest + 1);
        default -> new Attribute("x" + j);
      });
    }
    attributes.addElement(nominal("y", Arrays.stream(request.y).max().orElseThrow() + 1));
    Instances header = new Instances("case", attributes, 0);
    header.setClassIndex(attributes.size() - 1);
    return header;
  }

  static Instance instance(Request request, double[] row, double label, double weight) {
    double[] values = Arrays.copyOf(row, row.length + 1);
    values[row.length] = label;
    boolean isSparse = request.layout.equals("sparse");
    return isSparse ? new SparseInstance(weight, values) : new Instance(weight, values);
  }

  static Classifier classifier(Request request) {
    if (request.estimator.equals("ComplementNB")) {
      ComplementNaiveBayes model = new ComplementNaiveBayes();
      model.setSmoothingParameter((Double) request.parameters.getOrDefault("alpha", 1.0));
      model.setNormalizeWordWeights((Boolean) request.parameters.getOrDefault("norm", false));
      return model;
    }
    return switch (request.estimator) {
      case "MultinomialNB" ->
          request.batches == null ? new NaiveBayesMultinomial() : new NaiveBayesMultinomialUpdateable();
      case "GaussianNB" -> new NaiveBayesSimple(); // NaiveBayes rounds numbers, by design
      default -> request.batches == null ? new NaiveBayes() : new NaiveBayesUpdateable();
    };
  }

  static Map<String, Object> answer(Request request) throws Exception {
    if (request.parameters.get("alpha") instanceof List) {
      return Map.of("unsupported", "one alpha per feature");
    }
    Instances data = header(request);
    for (int i = 0; i < request.y.length; i++) {
      double weight = request.sample_weight == null ? 1 : request.sample_weight[i];
      data.add(instance(request, request.X[i], request.y[i], weight));
    }
    Classifier model = classifier(request);
    if (request.batches == null) {
      model.buildClassifier(data);
    } else {
      model.buildClassifier(new Instances(data, 0));
      for (int[] rows : request.batches) {
        for (int i : rows) ((UpdateableClassifier) model).updateClassifier(data.instance(i));
      }
    }

    boolean hasProbabilities = !(model instanceof ComplementNaiveBayes);
    double[] labels = new double[request.queries.length];
    double[][] probabilities = new double[labels.length][];
    for (int i = 0; i < labels.length; i++) {
      Instance query = instance(request, request.queries[i], Instance.missingValue(), 1);
      query.setDataset(data);
      labels[i] = model.classifyInstance(query);
      if (hasProbabilities) probabilities[i] = model.distributionForInstance(query);
    }
    if (!hasProbabilities) return Map.of("predict", labels);
    return Map.of("predict", labels, "predict_proba", probabilities);
  }

  public static void main(String[] arguments) throws Exception {
    List<String> features = List.of("sample_weight", "partial_fit", "sparse");
    System.out.println(JSON.toJson(Map.of(
        "protocol", 1, "name", "Weka", "version", Version.VERSION, "precision", "float64",
        "conventions", Map.of(
            "prior", "add-one", "ComplementNB.prior", "plain", "variance", "N-1", "epsilon", 0),
        "models", Map.of(
            "BernoulliNB", features, "CategoricalNB", features, "MultinomialNB", features,
            "ComplementNB", List.of("alpha", "norm", "sample_weight", "sparse"),
            "GaussianNB", List.of("sparse")))));
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = input.readLine()) != null; ) {
      Request request = JSON.fromJson(line, Request.class);
      Map<String, Object> reply = new HashMap<>(Map.of("id", request.id));
      try {
        reply.putAll(answer(request));
      } catch (Exception error) {
        reply.put("error", error.toString());
      }
      System.out.println(JSON.toJson(reply));
    }
  }
}
