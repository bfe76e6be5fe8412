package io.combwise.spark;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.sql.vectorized.ColumnarMap;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * Shows an {@code ArrowArray} of the C data interface to Spark, without a copy. Spark's own vector
 * for Arrow needs a library that Spark does not ship, and reads no dictionaries.
 */
final class ArrowVector extends ColumnVector {
  // Where the fields of an ArrowArray are.
  private static final int LENGTH = 0;
  private static final int NULL_COUNT = 8;
  private static final int OFFSET = 16;
  private static final int BUFFER_COUNT = 24;
  private static final int BUFFERS = 40;
  private static final int CHILDREN = 48;
  private static final int DICTIONARY = 56;

  private static final int MAX_LONG_DIGITS = 18;

  private final ArrowVector[] children;
  private ArrowVector dictionary;
  private boolean hasDictionary;
  private int nulls;
  private long offset;
  private long validity;

  /** Values, offsets or a dictionary's ids. */
  private long items;

  private long bytes;

  ArrowVector(DataType type) {
    super(type);
    children = Arrays.stream(childTypes(type)).map(ArrowVector::new).toArray(ArrowVector[]::new);
  }

  private static DataType[] childTypes(DataType type) {
    if (type instanceof StructType) {
      return Arrays.stream(((StructType) type).fields())
          .map(field -> field.dataType())
          .toArray(DataType[]::new);
    }
    if (type instanceof MapType) {
      MapType map = (MapType) type;
      return new DataType[] {
        new StructType().add("key", map.keyType()).add("value", map.valueType())
      };
    }
    return type instanceof ArrayType
        ? new DataType[] {((ArrayType) type).elementType()}
        : new DataType[0];
  }

  /** Points at the array at this address, and returns its number of rows. */
  int show(long array) {
    int rows = (int) word(array + LENGTH);
    long count = word(array + BUFFER_COUNT);
    long buffers = word(array + BUFFERS);
    // An array without buffers is all nulls.
    nulls = count == 0 ? rows : (int) word(array + NULL_COUNT);
    offset = word(array + OFFSET);
    validity = count > 0 ? word(buffers) : 0;
    items = count > 1 ? word(buffers + 8) : 0;
    bytes = count > 2 ? word(buffers + 16) : 0;
    for (int at = 0; at < children.length; at++) {
      children[at].show(word(word(array + CHILDREN) + 8L * at));
    }
    hasDictionary = word(array + DICTIONARY) != 0;
    if (hasDictionary) {
      dictionary = dictionary == null ? new ArrowVector(type) : dictionary;
      dictionary.show(word(array + DICTIONARY));
    }
    return rows;
  }

  /** The scan owns the memory. */
  @Override
  public void close() {}

  @Override
  public boolean hasNull() {
    return nulls > 0;
  }

  @Override
  public int numNulls() {
    return nulls;
  }

  @Override
  public boolean isNullAt(int row) {
    return nulls > 0 && (validity == 0 || !bit(validity, row));
  }

  @Override
  public boolean getBoolean(int row) {
    return bit(items, row);
  }

  @Override
  public byte getByte(int row) {
    return Platform.getByte(null, item(row, 1));
  }

  @Override
  public short getShort(int row) {
    return Platform.getShort(null, item(row, 2));
  }

  @Override
  public int getInt(int row) {
    return Platform.getInt(null, item(row, 4));
  }

  @Override
  public long getLong(int row) {
    return word(item(row, 8));
  }

  @Override
  public float getFloat(int row) {
    return Platform.getFloat(null, item(row, 4));
  }

  @Override
  public double getDouble(int row) {
    return Platform.getDouble(null, item(row, 8));
  }

  @Override
  public Decimal getDecimal(int row, int precision, int scale) {
    if (isNullAt(row)) {
      return null;
    }
    if (precision <= MAX_LONG_DIGITS) {
      return Decimal.createUnsafe(getLong(row), precision, scale);
    }
    ByteBuffer digits = ByteBuffer.allocate(16);
    digits.putLong(word(item(row, 16) + 8)).putLong(word(item(row, 16)));
    return Decimal.apply(new BigDecimal(new BigInteger(digits.array()), scale), precision, scale);
  }

  @Override
  public UTF8String getUTF8String(int row) {
    if (isNullAt(row)) {
      return null;
    }
    return hasDictionary
        ? dictionary.getUTF8String(getInt(row))
        : UTF8String.fromAddress(null, bytes + getInt(row), length(row));
  }

  @Override
  public byte[] getBinary(int row) {
    return isNullAt(row) ? null : getUTF8String(row).getBytes();
  }

  @Override
  public ColumnarArray getArray(int row) {
    return isNullAt(row) ? null : new ColumnarArray(children[0], getInt(row), length(row));
  }

  @Override
  public ColumnarMap getMap(int row) {
    ArrowVector[] entry = children[0].children;
    return isNullAt(row) ? null : new ColumnarMap(entry[0], entry[1], getInt(row), length(row));
  }

  @Override
  public ColumnVector getChild(int ordinal) {
    return children[ordinal];
  }

  private int length(int row) {
    return getInt(row + 1) - getInt(row);
  }

  private long item(int row, int width) {
    return items + (offset + row) * width;
  }

  private boolean bit(long bits, int row) {
    long at = offset + row;
    return (Platform.getByte(null, bits + (at >>> 3)) >> (at & 7) & 1) != 0;
  }

  private static long word(long address) {
    return Platform.getLong(null, address);
  }
}
