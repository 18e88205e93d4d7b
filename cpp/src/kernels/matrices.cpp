// Cuts a kernel matrix into blocks, and shares them among the threads.
#include <optional>

#include "kernels/pull_back.hpp"
#include "psicore/kernels.hpp"
#include "runtime/copies.hpp"
#include "runtime/parallel.hpp"
#include "runtime/sizes.hpp"

namespace psicore {
namespace {

// Which blocks of one set's matrix are visited: `cheaper` is `lower`, unless mirroring costs more.
enum class Cover { all, lower, cheaper };

// A task is a band of rows. Triangular bands end with a square on the diagonal.
class Bands {
 public:
  Bands(const Kernel& kernel, Pairs pairs, Cover cover)
      : job{ceil_div(pairs.X.rows, height(pairs)),
            double(pairs.X.rows) * pairs.Y.rows * (2 * pairs.X.cols + 30)},
        pairs_(pairs) {
    require_shape("Y", pairs.Y, pairs.Y.rows, pairs.X.cols);
    assembly = kernel.assemble(pairs);
    triangular_ =
        pairs.same && (cover == Cover::lower || (cover == Cover::cheaper && !assembly->is_cheap()));
  }

  bool triangular() const { return triangular_; }

  // Calls body(i, j, rows, cols) on the task's blocks. The longest bands come first.
  template <class Body>
  void for_blocks(Index task, const Body& body) const {
    const Index i = (job.tasks - 1 - task) * height(pairs_),
                rows = smaller(height(pairs_), pairs_.X.rows - i);
    const Index end = triangular_ ? i : pairs_.Y.rows;
    for (Index j = 0; j < end; j += kWidestBlock) body(i, j, rows, smaller(kWidestBlock, end - j));
    if (triangular_) body(i, i, rows, rows);
  }

  View scratch(int thread, Index rows, Index cols) {
    return scratch_
        .get(thread, height(pairs_), smaller(kWidestBlock, pairs_.Y.rows), Uninitialised{})
        .block(0, 0, rows, cols);
  }

  const Job job;
  std::unique_ptr<Assembly> assembly;

 private:
  static Index height(Pairs pairs) { return pairs.same && pairs.X.rows < 400 ? 24 : 48; }

  const Pairs pairs_;
  bool triangular_;
  PerThread<Matrix> scratch_{job};
};

}  // namespace

template <class T>
void kernel_matrix(const Kernel& kernel, Pairs pairs, MatrixView<T> K, Part part) {
  require_shape("K", {nullptr, K.rows, K.cols, 0}, pairs.X.rows, pairs.Y.rows);
  Bands bands(kernel, pairs, part == Part::all ? Cover::cheaper : Cover::lower);
  parallel_for(bands.job, [&](Index task, int thread) {
    bands.for_blocks(task, [&](Index i, Index j, Index rows, Index cols) {
      const MatrixView<T> block = K.block(i, j, rows, cols);
      if constexpr (std::is_same_v<T, double>) {
        bands.assembly->block(i, j, block);
      } else {
        const View wide = bands.scratch(thread, rows, cols);
        bands.assembly->block(i, j, wide);
        PSICORE_DISPATCH(narrow_block)(wide, block);
      }
      if (bands.triangular() && part == Part::all)
        i == j ? mirror_lower(block) : transpose(block, K.block(j, i, cols, rows));
    });
  });
}

template <class T>
void kernel_matrices(const Kernel& kernel, Index count, Stack<const double> X,
                     Stack<const double> Y, Stack<T> K) {
  // Large matrices take turns, each on all threads.
  const double entries = double(K.rows) * K.cols;
  parallel_for({count, entries > 1e5 ? 0 : count * (5000 + 40 * entries)}, [&](Index i, int) {
    kernel_matrix(kernel, Y.data ? Pairs(X[i], Y[i]) : Pairs(X[i]), K[i]);
  });
}

template void kernel_matrices(const Kernel&, Index, Stack<const double>, Stack<const double>,
                              Stack<float>);
template void kernel_matrices(const Kernel&, Index, Stack<const double>, Stack<const double>,
                              Stack<double>);
template void kernel_matrix(const Kernel&, Pairs, MatrixView<float>, Part);
template void kernel_matrix(const Kernel&, Pairs, MatrixView<double>, Part);

void kernel_matrix_vjp(const Kernel& kernel, ConstView G, Pairs pairs, View dX, View dY,
                       double* dparameters) {
  const Index Q = pairs.X.cols, m = pairs.Y.rows;
  require_shape("G", G, pairs.X.rows, m);
  require_shape("dX", dX, pairs.X.rows, Q);
  require_shape("dY", dY, m, Q);
  Bands bands(kernel, pairs, Cover::lower);
  const auto for_blocks = [&](Index task, int thread, const auto& pull) {
    bands.for_blocks(task, [&](Index i, Index j, Index rows, Index cols) {
      if (!pairs.same || i == j) return pull(i, j, G.block(i, j, rows, cols));
      const View both = bands.scratch(thread, rows, cols);  // the block and its mirror image
      transpose(G.block(j, i, cols, rows), both);
      add(G.block(i, j, rows, cols), both);
      pull(i, j, both);
    });
  };
  pull_back_blocks(*bands.assembly, bands.job, dX, dY, dparameters, kernel.parameter_count(),
                   for_blocks);
}

void kernel_product(const Kernel& kernel, Pairs pairs, ConstView V, View out) {
  require_shape("V", V, pairs.Y.rows, V.cols);
  require_shape("the product", out, pairs.X.rows, V.cols);
  Bands bands(kernel, pairs, Cover::all);
  std::optional<Matrix> Vt;  // too few columns to fill a vector are taken as rows
  if (V.cols < 8) transpose(V, Vt.emplace(V.cols, V.rows));
  fill(out, 0);
  parallel_for(bands.job, [&](Index task, int thread) {
    bands.for_blocks(task, [&](Index i, Index j, Index rows, Index cols) {
      const View K = bands.scratch(thread, rows, cols), to = out.row_range(i, rows);
      bands.assembly->block(i, j, K);
      Vt ? add_row_products(1, K, Vt->col_range(j, cols), to)
         : multiply(Op::plain, K, V.row_range(j, cols), Write::add, to);
    });
  });
}

}  // namespace psicore
