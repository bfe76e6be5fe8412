package io.combwise.orc;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;
import java.util.Random;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.apache.hadoop.hive.common.type.HiveDecimal;
import org.apache.hadoop.hive.ql.exec.vector.BytesColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.ColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.DecimalColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.DoubleColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.ListColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.LongColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.MapColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.MultiValuedColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.StructColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.TimestampColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.UnionColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.VectorizedRowBatch;
import org.apache.orc.OrcFile;
import org.apache.orc.TypeDescription;
import org.apache.orc.Writer;

/** Writes seeded rows of any schema, in patterns that reach every encoding. */
final class RandomRows {
  /** A first column of this name counts the rows. */
  static final String ROW_NUMBER = "row_number";

  private static final double[] NULL_SHARES = {0, 0, 0.02, 0.1, 0.5, 0.5, 0.98, 1};
  private static final double[] ODD_DOUBLES = {
    0, -0.0, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.MIN_VALUE
  };
  private static final List<String> LETTERS =
      List.of("a", "Z", "7", " ", "\"", "\n", "é", "日", "😀");
  private static final int[][] YEARS = {{1, 9999}, {1890, 2110}, {1969, 1970}, {1500, 1582}};

  private final Random random;
  private final boolean proleptic;

  private RandomRows(long seed, boolean proleptic) {
    this.random = new Random(seed);
    this.proleptic = proleptic;
  }

  static Path write(Path file, OrcFile.WriterOptions options, int stripes, int rowsPerStripe)
      throws IOException {
    long seed = file.getFileName().toString().hashCode();
    RandomRows rows = new RandomRows(seed, options.getProlepticGregorian());
    TypeDescription root = options.getSchema();
    boolean isStruct = root.getCategory() == TypeDescription.Category.STRUCT;
    List<TypeDescription> types = isStruct ? root.getChildren() : List.of(root);
    try (Writer writer = OrcFile.createWriter(JavaOrc.hadoopPath(file), options)) {
      for (int stripe = 0; stripe < stripes; stripe++) {
        if (stripe > 0) {
          writer.writeIntermediateFooter();
        }
        int largestBatch = Math.min(1 + rowsPerStripe / 4, 1000);
        for (int left = rowsPerStripe; left > 0; left -= largestBatch) {
          VectorizedRowBatch batch = root.createRowBatch();
          batch.size = Math.min(left, largestBatch);
          for (int column = 0; column < types.size(); column++) {
            rows.fill(types.get(column), batch.cols[column], batch.size);
          }
          if (isStruct && root.getFieldNames().indexOf(ROW_NUMBER) == 0) {
            LongColumnVector numbers = (LongColumnVector) batch.cols[0];
            long first = (stripe + 1L) * rowsPerStripe - left;
            numbers.reset();
            each(batch.size, row -> numbers.vector[row] = first + row);
          }
          writer.addRowBatch(batch);
        }
      }
    }
    return file;
  }

  private void fill(TypeDescription type, ColumnVector vector, int count) {
    vector.ensureSize(count, false);
    double nullShare = NULL_SHARES[random.nextInt(NULL_SHARES.length)];
    vector.noNulls = nullShare == 0;
    each(count, row -> vector.isNull[row] = random.nextDouble() < nullShare);
    int[] years = YEARS[random.nextInt(YEARS.length)];
    if (vector instanceof LongColumnVector longs) {
      switch (type.getCategory()) {
        case DATE -> each(count, row -> longs.vector[row] = day(years));
        case BOOLEAN -> integers(longs.vector, count, 1);
        case BYTE -> integers(longs.vector, count, 8);
        case SHORT -> integers(longs.vector, count, 16);
        case INT -> integers(longs.vector, count, 32);
        default -> integers(longs.vector, count, 64);
      }
    } else if (vector instanceof DoubleColumnVector doubles) {
      each(count, row -> doubles.vector[row] = real());
    } else if (vector instanceof DecimalColumnVector decimals) {
      int digits = 1 + random.nextInt(type.getPrecision());
      each(count, row -> decimals.vector[row].set(decimal(type, row % 97 == 0 ? 38 : digits)));
    } else if (vector instanceof TimestampColumnVector times) {
      times.changeCalendar(proleptic, false);
      each(count, row -> timestamp(times, row, years));
    } else if (vector instanceof BytesColumnVector bytes) {
      // Hive lets text hold any bytes, so that now and then a batch of it is not UTF-8.
      boolean isText = type.getCategory() != TypeDescription.Category.BINARY;
      boolean isRaw = !isText || type.toString().equals("string") && random.nextInt(20) == 0;
      int longest = random.nextBoolean() ? 2 : 14;
      each(count, row -> text(bytes, row, longest, isRaw));
    } else {
      fillNested(type.getChildren(), vector, count);
    }
  }

  private void fillNested(List<TypeDescription> types, ColumnVector vector, int count) {
    if (vector instanceof StructColumnVector struct) {
      each(types.size(), field -> fill(types.get(field), struct.fields[field], count));
    } else if (vector instanceof UnionColumnVector union) {
      each(count, row -> union.tags[row] = random.nextInt(types.size()));
      each(types.size(), tag -> fill(types.get(tag), union.fields[tag], count));
    } else if (vector instanceof ListColumnVector list) {
      fill(types.get(0), list.child, lengths(list, count));
    } else if (vector instanceof MapColumnVector map) {
      int entries = lengths(map, count);
      fill(types.get(0), map.keys, entries);
      fill(types.get(1), map.values, entries);
    }
  }

  private int lengths(MultiValuedColumnVector vector, int count) {
    for (int row = 0; row < count; row++) {
      vector.offsets[row] = vector.childCount;
      vector.lengths[row] = vector.isNull[row] ? 0 : random.nextInt(4);
      vector.childCount += (int) vector.lengths[row];
    }
    return vector.childCount;
  }

  /** Stretches of repeats, sequences, rising or falling values, noise and outliers. */
  private void integers(long[] values, int count, int bits) {
    int row = 0;
    while (row < count) {
      int end = Math.min(count, row + 1 + random.nextInt(random.nextBoolean() ? 12 : 700));
      int pattern = random.nextInt(6);
      int width = 1 + random.nextInt(bits);
      long step = signed(width);
      long value = signed(1 + random.nextInt(bits));
      long base = value;
      for (; row < end; row++) {
        value =
            switch (pattern) {
              case 0 -> value;
              case 1 -> value + step;
              case 2 -> value + Long.signum(step) * Math.abs(signed(1 + width / 2));
              case 3 -> signed(width);
              case 4 -> base + Math.abs(signed(random.nextInt(40) == 0 ? width : 1 + width / 8));
              default -> random.nextBoolean() ? 1L << (bits - 1) : (1L << (bits - 1)) - 1;
            };
        values[row] = bits == 1 ? value & 1 : value << (64 - bits) >> (64 - bits);
      }
    }
  }

  private long signed(int bits) {
    return random.nextLong() >> (64 - bits);
  }

  private double real() {
    return random.nextInt(10) == 0
        ? ODD_DOUBLES[random.nextInt(ODD_DOUBLES.length)]
        : random.nextGaussian() * Math.pow(10, random.nextInt(-30, 30));
  }

  private HiveDecimal decimal(TypeDescription type, int digits) {
    BigInteger limit = BigInteger.TEN.pow(Math.min(digits, type.getPrecision()));
    BigInteger unscaled =
        random.nextInt(20) == 0
            ? limit.subtract(BigInteger.ONE)
            : new BigInteger(140, random).mod(limit);
    BigDecimal value = new BigDecimal(unscaled, type.getScale());
    return HiveDecimal.create(random.nextBoolean() ? value : value.negate());
  }

  private long day(int[] years) {
    long first = LocalDate.of(years[0], 1, 1).toEpochDay();
    long last = LocalDate.of(years[1], 12, 31).toEpochDay();
    return switch (random.nextInt(100)) {
      case 0 -> first;
      case 1 -> last;
      default -> random.nextLong(first, last + 1);
    };
  }

  private void timestamp(TimestampColumnVector times, int row, int[] years) {
    int unit = (int) Math.pow(10, random.nextInt(10));
    times.nanos[row] = random.nextInt(1_000_000_000) / unit * unit;
    long second = day(years) * 86_400 + random.nextInt(86_400);
    times.time[row] = second * 1000 + times.nanos[row] / 1_000_000;
  }

  private void text(BytesColumnVector vector, int row, int longest, boolean isRaw) {
    StringBuilder text = new StringBuilder();
    each(
        random.nextInt(longest + 1),
        at -> text.append(LETTERS.get(random.nextInt(LETTERS.size()))));
    byte[] bytes = text.toString().getBytes(StandardCharsets.UTF_8);
    if (isRaw && bytes.length > 0) {
      bytes[0] = (byte) 0xff;
    }
    vector.setRef(row, bytes, 0, bytes.length);
  }

  private static void each(int count, IntConsumer action) {
    IntStream.range(0, count).forEach(action);
  }
}
