package io.combwise.hook;

import io.combwise.hook.Statement.Input;
import io.combwise.hook.Statement.Output;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hive.metastore.TableType;
import org.apache.hadoop.hive.ql.hooks.LineageInfo.DependencyType;
import org.apache.hadoop.hive.ql.hooks.WriteEntity;
import org.apache.hadoop.hive.ql.metadata.Table;
import org.apache.hadoop.hive.ql.session.SessionState;

/**
 * Remembers what filled each temporary table of a session, and puts that in its place when it is
 * read. The metastore never sees these tables, and only this JVM knows when they end.
 */
final class TemporaryTables {
  private static final Map<SessionState, TemporaryTables> SESSIONS =
      Collections.synchronizedMap(new WeakHashMap<>());

  /** By the table's directory, which a rename keeps and a new table of the same name does not. */
  private final Map<Path, Origin> origins = new HashMap<>();

  /** The session's temporary tables by name, as of the current statement. */
  private final Map<String, Table> tables = new HashMap<>();

  /** The lasting tables, directories and columns that a temporary table's rows came from. */
  private static final class Origin {
    final Map<String, Input> inputs = new LinkedHashMap<>();
    final Map<String, Derivation> columns = new HashMap<>();

    void add(Derivation derivation) {
      columns
          .computeIfAbsent(
              derivation.column,
              column -> new Derivation(derivation.table, column, DependencyType.SIMPLE, null))
          .absorb(derivation);
    }
  }

  static TemporaryTables of(SessionState session) {
    TemporaryTables known = SESSIONS.computeIfAbsent(session, key -> new TemporaryTables());
    known.update(session);
    return known;
  }

  private synchronized void update(SessionState session) {
    tables.clear();
    Map<Path, Origin> dropped = new HashMap<>(origins);
    for (Map<String, Table> database : session.getTempTables().values()) {
      for (Table table : database.values()) {
        tables.put(Subject.nameOf(table.getTTable()), table);
        dropped.remove(table.getDataLocation());
      }
    }
    origins.keySet().removeAll(dropped.keySet());
  }

  synchronized void forget(Collection<WriteEntity> truncated) {
    for (WriteEntity entity : truncated) {
      if (entity.getTable() != null && entity.getPartition() == null) {
        origins.remove(entity.getTable().getDataLocation());
      }
    }
  }

  /** Leaves no temporary table in the statement, and notes what it wrote to each. */
  synchronized void seeThrough(Statement statement) {
    Map<String, Origin> read = replaceInputs(statement);
    Map<String, Origin> written = new HashMap<>();
    for (Output output : statement.outputs.values()) {
      // Hive does not mark every such output.
      String name = output.subject.name;
      if (output.subject.temporary || tables.containsKey(name) || read.containsKey(name)) {
        written.put(name, new Origin());
      }
    }
    // A common table expression that Hive stores is filled and read by one statement.
    written.keySet().stream()
        .filter(name -> !tables.containsKey(name))
        .forEach(name -> read.put(name, written.get(name)));

    List<Derivation> lasting = new ArrayList<>();
    for (Derivation column : statement.columns) {
      Derivation traced = trace(column, read);
      if (written.containsKey(column.table)) {
        written.get(column.table).add(traced);
      } else {
        lasting.add(traced);
      }
    }
    statement.columns = lasting;
    for (Output output : statement.outputs.values()) {
      if (statement.movesRows && tables.containsKey(output.subject.name)) {
        remember(output, statement.inputs, written.get(output.subject.name));
      }
    }
    statement.outputs.values().removeIf(output -> written.containsKey(output.subject.name));
  }

  /** Returns the origin of each temporary table that the statement reads. */
  private Map<String, Origin> replaceInputs(Statement statement) {
    Map<String, Origin> read = new HashMap<>();
    for (Input input : new ArrayList<>(statement.inputs.values())) {
      if (!input.subject.temporary) {
        continue;
      }
      statement.inputs.remove(input.subject.name);
      Table table = tables.get(input.subject.name);
      Origin origin = table == null ? null : origins.get(table.getDataLocation());
      read.put(input.subject.name, origin == null ? new Origin() : origin);
      if (origin != null) {
        origin.inputs.values().forEach(old -> statement.addInput(old.subject, true, old.direct));
      } else if (table != null && table.getTableType() == TableType.EXTERNAL_TABLE) {
        statement.addInput(Subject.directory(table.getDataLocation()), false, true);
      }
    }
    return read;
  }

  private static Derivation trace(Derivation column, Map<String, Origin> read) {
    Derivation traced =
        new Derivation(column.table, column.column, column.dependency, column.expression);
    column.sources.forEach(
        (table, sources) -> {
          Origin origin = read.get(table);
          for (String source : sources) {
            if (origin == null) {
              traced.addSource(table, source);
            } else if (source.equals(Derivation.ROWS)) {
              origin
                  .columns
                  .values()
                  .forEach(
                      old -> old.sources.keySet().forEach(name -> traced.addSource(name, source)));
            } else if (origin.columns.containsKey(source)) {
              traced.absorb(origin.columns.get(source));
            }
          }
        });
    return traced;
  }

  private void remember(Output output, Map<String, Input> inputs, Origin written) {
    Path directory = tables.get(output.subject.name).getDataLocation();
    if (output.kind.equals("INSERT_OVERWRITE")
        && !tables.get(output.subject.name).isPartitioned()) {
      origins.remove(directory);
    }
    Origin origin = origins.computeIfAbsent(directory, key -> new Origin());
    origin.inputs.putAll(inputs);
    written.columns.values().forEach(origin::add);
  }
}
