// Times Boykov-Kolmogorov max-flow, from Debian's libmaxflow-dev, on a problem read from standard input.
// The binary layout of each problem and of its answer is in bk.go.
#define MAXFLOW_INCLUDE_TEMPLATE_IMPLEMENTATION
#include <maxflow.h>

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

}  // namespace

int main(int argc, char **argv) {
  if (argc == 3 && std::string(argv[1]) == "cut") {
    cut(std::atoi(argv[2]));
  } else if (argc == 2 && std::string(argv[1]) == "expand") {
    Expansion().run();
  } else {
    return 2;
  }
  return 0;
}
