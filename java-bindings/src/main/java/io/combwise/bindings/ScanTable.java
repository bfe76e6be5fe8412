package io.combwise.bindings;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/** A table on the driver of a job, before it is divided into tasks. */
public final class ScanTable {
  public final String name;

  /** The database, if it is known, then the table. */
  public final List<String> sqlName;

  /** Those that the request asks for. */
  public final List<Column> columns;

  final byte[] origin;
  private final ScanRequest request;

  /** A column, with its type as each host spells it. */
  public static final class Column {
    public final int position;
    public final String name;
    public final String hiveType;
    public final String sparkType;

    private Column(JsonValue column) {
      position = (int) column.get("position").number();
      name = column.get("name").text();
      hiveType = column.get("type").text();
      sparkType = column.get("spark_type").text();
    }
  }

  /** At least one task, and the size of the files that they read. */
  public static final class Plan {
    public final List<byte[]> tasks;
    public final long bytes;

    private Plan(byte[][] reply) {
      bytes = Long.parseLong(new String(reply[0], UTF_8));
      tasks = new ArrayList<>(Arrays.asList(reply).subList(1, reply.length));
    }
  }

  private ScanTable(ScanRequest request, byte[] origin) {
    this.request = request;
    this.origin = origin;
    JsonValue outline =
        JsonValue.parse(new String(Scans.outline(request.json().bytes(), origin), UTF_8));
    name = outline.get("name").text();
    sqlName = outline.get("sql_name").texts();
    columns = outline.get("columns").items().stream().map(Column::new).collect(Collectors.toList());
  }

  public static ScanTable described(ScanRequest request, TableDescription description) {
    return new ScanTable(request, new Json().object("described", description::write).bytes());
  }

  /** The table at an address, or each table of the warehouse there. */
  public static List<ScanTable> at(ScanRequest request, String address, boolean isWarehouse) {
    Json json = request.json().put("address", address).put("is_warehouse", isWarehouse);
    return Arrays.stream(Scans.find(json.bytes()))
        .map(origin -> new ScanTable(request, origin))
        .collect(Collectors.toList());
  }

  /**
   * Lists the table and divides it.
   *
   * @param hints conditions in HiveQL that may be used to skip rows
   * @param bytes the usual size of a task
   * @param slots tasks are smaller if there would be fewer than this
   * @param most tasks are larger if there would be many more than this
   */
  public Plan plan(List<String> hints, long bytes, int slots, int most) {
    Json json = request.json().strings("hints", hints);
    json.object("sizing", it -> it.put("bytes", bytes).put("slots", slots).put("most", most));
    return new Plan(Scans.plan(json.bytes(), origin));
  }

  /** The work of summarising each of the columns, under its position. */
  public byte[] eachColumn() {
    return new Json().numbers("each", positions(columns)).bytes();
  }

  public static long[] positions(List<Column> columns) {
    return columns.stream().mapToLong(column -> column.position).toArray();
  }
}
