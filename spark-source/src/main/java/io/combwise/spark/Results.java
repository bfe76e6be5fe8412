package io.combwise.spark;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.connector.read.LocalScan;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;

/** The rows of a job. It runs when they are first needed, and the driver keeps them. */
final class Results implements LocalScan {
  private final StructType schema;
  private final Supplier<List<Object[]>> job;
  private InternalRow[] rows;

  Results(StructType schema, Supplier<List<Object[]>> job) {
    this.schema = schema;
    this.job = job;
  }

  /** The struct in a native result's type, which is an array of them. */
  static StructType rowType(String hiveType) {
    DataType array = DataType.fromDDL(hiveType.replaceAll("(\\w+):", "`$1`:"));
    return (StructType) ((ArrayType) array).elementType();
  }

  /** The fields of each struct in a native result. */
  static List<Object[]> read(StructType rowType, ByteBuffer result) {
    List<Object[]> rows = new ArrayList<>();
    for (Object row : ((GenericArrayData) value(new ArrayType(rowType, true), result)).array()) {
      rows.add(((GenericInternalRow) row).values());
    }
    return rows;
  }

  ReadTable table(String name) {
    return new ReadTable(name, schema, () -> () -> this);
  }

  @Override
  public StructType readSchema() {
    return schema;
  }

  @Override
  public synchronized InternalRow[] rows() {
    if (rows == null) {
      rows = job.get().stream().map(GenericInternalRow::new).toArray(InternalRow[]::new);
    }
    return rows;
  }

  private static Object value(DataType type, ByteBuffer result) {
    if (result.get() == 0) {
      return null;
    } else if (type instanceof BooleanType) {
      return result.getInt() != 0;
    } else if (type instanceof LongType) {
      return result.getLong();
    } else if (type instanceof DoubleType) {
      return result.getDouble();
    } else if (type instanceof StructType) {
      Object[] fields = new Object[((StructType) type).size()];
      for (int at = 0; at < fields.length; at++) {
        fields[at] = value(((StructType) type).fields()[at].dataType(), result);
      }
      return new GenericInternalRow(fields);
    } else if (type instanceof ArrayType) {
      Object[] items = new Object[result.getInt()];
      for (int at = 0; at < items.length; at++) {
        items[at] = value(((ArrayType) type).elementType(), result);
      }
      return new GenericArrayData(items);
    }
    byte[] utf8 = new byte[result.getInt()];
    result.get(utf8);
    return UTF8String.fromBytes(utf8);
  }
}
