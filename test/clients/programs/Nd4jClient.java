import org.nd4j.linalg.api.blas.Lapack;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.nativeblas.Nd4jBlas;

public class Nd4jClient {
  static final int N = 40;

  static void require(boolean condition, String what) {
    if (!condition) throw new AssertionError(what);
  }

  // Multiplies without BLAS.
  static void check(String what, INDArray left, INDArray right, INDArray expected) {
    double[][] a = left.toDoubleMatrix(), b = right.toDoubleMatrix(), c = expected.toDoubleMatrix();
    for (int i = 0; i < N; ++i) {
      for (int j = 0; j < N; ++j) {
        double element = 0;
        for (int k = 0; k < N; ++k) element += a[i][k] * b[k][j];
        require(Math.abs(element - c[i][j]) < (left.dataType() == DataType.FLOAT ? 1e-4 : 1e-9), what);
      }
    }
  }

  public static void main(String[] arguments) {
    Nd4j.setDefaultDataTypes(DataType.DOUBLE, DataType.DOUBLE);
    Nd4j.getRandom().setSeed(1);
    INDArray a = Nd4j.rand(N, N), b = Nd4j.rand(N, N);
    check("mmul", a, b, a.mmul(b));
    INDArray single = a.castTo(DataType.FLOAT);
    check("float mmul", single, single, single.mmul(single));
    INDArray spd = a.mmul(a.transpose()).add(Nd4j.eye(N).mul(N));

    Lapack lapack = Nd4j.getBlasWrapper().lapack();
    INDArray lower = spd.dup('f');
    lapack.potrf(lower, true);
    check("potrf", lower, lower.transpose(), spd);

    INDArray vectors = spd.dup('f'), values = Nd4j.create(N);
    lapack.syev('V', 'L', vectors, values);
    check("syev", vectors.mulRowVector(values), vectors.transpose(), spd);

    INDArray u = Nd4j.create(new int[] {N, N}, 'f'), vt = u.dup('f');
    lapack.gesvd(a.dup('f'), values, u, vt);
    check("gesvd", u.mulRowVector(values), vt, a);

    Nd4jBlas blas = (Nd4jBlas) Nd4j.factory().blas();
    System.out.print("ok ND4J vendor " + blas.getBlasVendorId() + " threads");
    for (int threads : new int[] {2, 1}) {
      blas.setMaxThreads(threads);
      System.out.print(" " + blas.getMaxThreads());
    }
    System.out.println();
  }
}
