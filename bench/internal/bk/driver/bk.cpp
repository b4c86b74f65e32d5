// Times Boykov-Kolmogorov max-flow, from Debian's libmaxflow-dev, on a problem read from standard input.
// The binary layout of each problem and of its answer is in bk.go.
#define MAXFLOW_INCLUDE_TEMPLATE_IMPLEMENTATION
#include <maxflow.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

namespace {

using Graph = maxflow::Graph<double, double, double>;

struct Edge {
  int32_t u, v;
  double forward, backward;
};

struct Pair {
  int32_t u, v;
  double weight;
};

struct Term {
  int32_t u, v;
  int64_t zero, least, greatest;
  double weight;
};

template <class T>
std::vector<T> readList() {
  int64_t count = 0;
  if (std::fread(&count, sizeof count, 1, stdin) != 1) std::exit(1);
  std::vector<T> list(count);
  if (std::fread(list.data(), sizeof(T), list.size(), stdin) != list.size()) std::exit(1);
  return list;
}

void writeNumber(double x) { std::fwrite(&x, sizeof x, 1, stdout); }

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void cut(int runs) {
  const auto source = readList<double>();
  const auto sink = readList<double>();
  const auto edges = readList<Edge>();
  const int nodes = static_cast<int>(source.size());
  const double deadline = now() + 1;
  for (int run = 0; run < runs && now() < deadline; run++) {
    const double start = now();
    Graph graph(nodes, static_cast<int>(edges.size()));
    if (nodes > 0) graph.add_node(nodes);
    for (int v = 0; v < nodes; v++) graph.add_tweights(v, source[v], sink[v]);
    for (const Edge &e : edges) graph.add_edge(e.u, e.v, e.forward, e.backward);
    const double built = now();
    const double value = graph.maxflow();
    const double solved = now();
    writeNumber(value);
    writeNumber(built - start);
    writeNumber(solved - built);
  }
}

// Expansion is the algorithm of Boykov, Veksler and Zabih with the graph of Kolmogorov and Zabih:
// a node for each variable that does not have the label yet, rebuilt in reused memory for each move.
class Expansion {
 public:
  Expansion()
      : unary(readList<double>()), table(readList<double>()), pairs(readList<Pair>()), x(readList<int32_t>()),
        variables(static_cast<int>(x.size())), labels(unary.size() / x.size()), node(x.size()),
        graph(variables, static_cast<int>(pairs.size())) {}

  void run() {
    const double start = now();
    double energy = 0;
    for (int v = 0; v < variables; v++) energy += unary[v * labels + x[v]];
    energy = std::accumulate(pairs.begin(), pairs.end(), energy,
                             [&](double sum, const Pair &p) { return sum + cost(p, x[p.u], x[p.v]); });
    for (size_t alpha = 0, failures = 0; failures < labels; alpha = (alpha + 1) % labels) {
      const double gain = move(static_cast<int32_t>(alpha), 1e-12 * std::abs(energy));
      failures = gain > 0 ? 1 : failures + 1;
      energy -= gain;
      writeNumber(now() - start);
      writeNumber(energy);
    }
  }

 private:
  double cost(const Pair &p, int32_t a, int32_t b) const { return p.weight * table[a * labels + b]; }

  // move returns the energy that the best expansion of alpha saves. The sink's side takes alpha.
  double move(int32_t alpha, double tolerance) {
    graph.reset();
    double before = 0;
    for (int v = 0; v < variables; v++) {
      node[v] = x[v] == alpha ? -1 : graph.add_node();
      if (node[v] < 0) continue;
      graph.add_tweights(node[v], unary[v * labels + alpha], unary[v * labels + x[v]]);
      before += unary[v * labels + x[v]];
    }
    before = std::accumulate(pairs.begin(), pairs.end(), before,
                             [&](double sum, const Pair &p) { return sum + addPair(p, alpha); });
    const double gain = before - graph.maxflow();
    if (gain <= tolerance) return 0;
    for (int v = 0; v < variables; v++) {
      if (node[v] >= 0 && graph.what_segment(node[v]) == Graph::SINK) x[v] = alpha;
    }
    return gain;
  }

  // addPair returns what the pair's term in the graph costs if nothing moves.
  double addPair(const Pair &p, int32_t alpha) {
    const int u = node[p.u], v = node[p.v];
    if (u < 0 && v < 0) return 0;
    const double a = cost(p, x[p.u], x[p.v]), d = cost(p, alpha, alpha);
    if (u < 0 || v < 0) {
      graph.add_tweights(u < 0 ? v : u, d, a);
      return a;
    }
    double b = cost(p, x[p.u], alpha) - a, c = cost(p, alpha, x[p.v]) - d;
    const double shift = b < 0 ? b : c < 0 ? -c : 0;
    b -= shift;
    c += shift;
    graph.add_tweights(u, d - shift, a);
    if (shift != 0) graph.add_tweights(v, shift, 0);
    graph.add_edge(u, v, b, c);
    return a;
  }

  const std::vector<double> unary, table;
  const std::vector<Pair> pairs;
  std::vector<int32_t> x;
  const int variables;
  const size_t labels;
  std::vector<int> node;
  Graph graph;
};

// Descent moves the best set of variables up by a stride, or down, until neither gains (Bioucas-Dias and Valadao).
// A warm one starts each cut from the flow of the one before (Kolmogorov and Shioura).
class Descent {
 public:
  explicit Descent(bool startsWarm)
      : unary(readList<double>()), profiles(readList<double>()), terms(readList<Term>()), x(readList<int32_t>()),
        variables(static_cast<int>(x.size())), labels(static_cast<int64_t>(unary.size() / x.size())), warm(startsWarm),
        flows(terms.size()), rooms(terms.size()), gains(x.size()), graph(variables, static_cast<int>(terms.size())) {}

  void run(int stride) {
    const double start = now();
    const double tolerance = 1e-13 * std::abs(energy());
    for (; stride > 0; stride /= 2) {
      sweep(stride, tolerance);
      sweep(-stride, tolerance);
    }
    writeNumber(now() - start);
    writeNumber(energy());
  }

 private:
  static constexpr double wall = 1e9;  // the slope beyond the labels

  double energy() const {
    double sum = 0;
    for (int v = 0; v < variables; v++) sum += unary[v * labels + x[v]];
    return std::accumulate(terms.begin(), terms.end(), sum, [&](double partial, const Term &t) {
      return partial + t.weight * profiles[t.zero + x[t.u] - x[t.v]];
    });
  }

  double gain(int v, int step) const {
    if (x[v] + step < 0 || x[v] + step >= labels) return -wall;
    return (unary[v * labels + x[v]] - unary[v * labels + x[v] + step]) / std::abs(step);
  }

  // rise returns what a term's cost gains, for each label, if its difference changes by the step.
  double rise(const Term &t, int step) const {
    const int64_t difference = x[t.u] - x[t.v];
    if (difference + step < t.least || difference + step > t.greatest) return wall;
    return t.weight * (profiles[t.zero + difference + step] - profiles[t.zero + difference]) / std::abs(step);
  }

  void sweep(int step, double tolerance) {
    for (int v = 0; v < variables; v++) gains[v] = gain(v, step);
    while (cut(step) > tolerance) {
      for (int v = 0; v < variables; v++) {
        if (graph.what_segment(v, Graph::SINK) == Graph::SINK) continue;
        x[v] += step;
        gains[v] = gain(v, step);
      }
    }
  }

  // cut returns what the best move saves for each label. The source's side moves.
  double cut(int step) {
    const double way = step > 0 ? 1 : -1;
    graph.reset();
    graph.add_node(variables);
    for (int v = 0; v < variables; v++) graph.set_trcap(v, gains[v]);
    for (size_t e = 0; e < terms.size(); e++) {
      const Term &t = terms[e];
      const double ahead = rise(t, step), behind = rise(t, -step);
      const double flow = std::min(std::max(way * flows[e], -behind), ahead);
      graph.add_edge(t.u, t.v, ahead - flow, std::max(flow + behind, 0.0));
      graph.set_trcap(t.u, graph.get_trcap(t.u) - flow);
      graph.set_trcap(t.v, graph.get_trcap(t.v) + flow);
      rooms[e] = ahead;
    }
    graph.maxflow();
    Graph::arc_id arc = graph.get_first_arc();
    for (size_t e = 0; warm && e < terms.size(); e++, arc = graph.get_next_arc(graph.get_next_arc(arc))) {
      flows[e] = way * (rooms[e] - graph.get_rcap(arc));
    }
    double saved = 0;
    for (int v = 0; v < variables; v++) saved += std::max(graph.get_trcap(v), 0.0);
    return saved;
  }

  const std::vector<double> unary, profiles;
  const std::vector<Term> terms;
  std::vector<int32_t> x;
  const int variables;
  const int64_t labels;
  const bool warm;
  std::vector<double> flows, rooms, gains;
  Graph graph;
};

}  // namespace

int main(int argc, char **argv) {
  if (argc == 3 && std::string(argv[1]) == "cut") {
    cut(std::atoi(argv[2]));
  } else if (argc == 2 && std::string(argv[1]) == "expand") {
    Expansion().run();
  } else if (argc == 4 && std::string(argv[1]) == "descend") {
    Descent(std::string(argv[3]) == "true").run(std::atoi(argv[2]));
  } else {
    return 2;
  }
  return 0;
}
