package io.combwise.engines;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.thrift.TException;

/**
 * Seeded changes to the tables of the default database. Each has a number, which it leaves in the
 * table's properties or as a partition's value, so that the fake's journal shows what arrived when.
 */
final class Workload {
  private static final String DATABASE = "default";
  private static final int TABLES = 4;

  /** The number of the change that created the table, and that of its latest alter. */
  private static final String BORN = "born";

  private static final String NUMBER = "number";

  private final Random random;
  private final int stallMillis;
  private final boolean renames;
  private final Set<Integer> accepted = new TreeSet<>();
  private int number;

  Workload(long seed, int stallMillis, boolean renames) {
    random = new Random(seed);
    this.stallMillis = stallMillis;
    this.renames = renames;
  }

  void run(EngineProcess hive, int steps) throws TException {
    try (Metastore metastore = new Metastore(hive)) {
      for (int step = 0; step < steps; step++) {
        step(metastore);
      }
    }
  }

  int steps() {
    return number;
  }

  /** Exactly one change. It asks the metastore what exists, so it can go on after a kill. */
  void step(Metastore metastore) throws TException {
    number++;
    List<String> names = metastore.client.get_all_tables(DATABASE);
    if (names.size() < TABLES) {
      Table table = Metastore.newTable(DATABASE, freeName(names));
      table.putToParameters(BORN, "" + number);
      table.putToParameters(NUMBER, "" + number);
      table.putToParameters(StallingListener.MILLISECONDS, "" + stallMillis);
      metastore.create(table);
      accepted.add(number);
      return;
    }
    String name = pick(names);
    Table table = metastore.table(DATABASE, name);
    List<String> partitions = metastore.partitionNames(table);
    int kind = random.nextInt(20);
    if (kind < 1) {
      metastore.client.drop_table(DATABASE, name, false);
    } else if (kind < 4 && !partitions.isEmpty()) {
      metastore.client.drop_partition_by_name(DATABASE, name, pick(partitions), false);
    } else if (kind < 9) {
      metastore.addPartitions(table, Collections.singletonList("" + number));
      accepted.add(number);
    } else {
      table.setTableName(kind < 12 && renames ? freeName(names) : name);
      table.putToParameters(NUMBER, "" + number);
      metastore.alter(DATABASE, name, table);
      accepted.add(number);
    }
  }

  /** No table or partition was made twice, and no table went back to an older state. */
  Set<Integer> assertOnceAndInOrder(Atlas fake) throws Exception {
    Set<Integer> arrived = new TreeSet<>();
    Set<Integer> created = new HashSet<>();
    Map<Integer, Integer> latest = new HashMap<>();
    for (JsonNode change : fake.record("journal")) {
      String type = change.get("typeName").asText();
      String operation = change.get("operation").asText();
      boolean creates = operation.equals("CREATE");
      if (type.equals("combwise_partition") && creates) {
        int value = change.at("/attributes/partitionValues/0").asInt();
        assertTrue(arrived.add(value), "doubled: " + change);
      } else if (type.equals("hive_table") && change.at("/attributes/parameters").has(BORN)) {
        int born = change.at("/attributes/parameters/" + BORN).asInt();
        int value = change.at("/attributes/parameters/" + NUMBER).asInt();
        assertEquals(creates, created.add(born), "doubled, or another table's entity: " + change);
        assertTrue(value >= latest.getOrDefault(born, 0), "out of order: " + change);
        latest.put(born, value);
        arrived.add(value);
      }
    }
    return arrived;
  }

  /** Also, every change that the metastore accepted was applied to Atlas. */
  void assertDelivered(Atlas fake) throws Exception {
    Set<Integer> lost = new TreeSet<>(accepted);
    lost.removeAll(assertOnceAndInOrder(fake));
    assertEquals(Collections.emptySet(), lost, "lost, of " + accepted.size());
  }

  /** Few names, so that a table often takes one that another has had. */
  private String freeName(List<String> taken) {
    List<String> free = new ArrayList<>();
    for (int at = 0; at < TABLES + 2; at++) {
      free.add("t" + at);
    }
    free.removeAll(taken);
    return pick(free);
  }

  private String pick(List<String> names) {
    return names.get(random.nextInt(names.size()));
  }
}
