package io.combwise.hook;

import io.combwise.bindings.Json;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.ql.hooks.Entity;
import org.apache.hadoop.hive.ql.hooks.HookContext;
import org.apache.hadoop.hive.ql.hooks.LineageInfo;
import org.apache.hadoop.hive.ql.hooks.ReadEntity;
import org.apache.hadoop.hive.ql.hooks.WriteEntity;

/** The inputs, outputs and column lineage of a statement. Partitions are gathered by table. */
final class Statement {
  /** What a statement without FROM reads. */
  private static final String DUMMY_DATABASE = "_dummy_database";

  /** A LOAD that needs a job reads its files as a table with this ending. */
  private static final String LOADED_FILES = "__temp_table_for_load_data__";

  private static final String TEMPORARY_TABLE_SPACE = "/_tmp_space.db/";

  final Map<String, Input> inputs = new LinkedHashMap<>();
  final Map<String, Output> outputs = new LinkedHashMap<>();

  /** False for CREATE TABLE and ALTER TABLE, whose inputs are only locked or checked. */
  final boolean movesRows;

  List<Derivation> columns;

  static final class Input {
    final Subject subject;
    final boolean earlier;
    boolean direct;
    boolean partitioned;

    Input(Subject subject, boolean earlier, boolean direct) {
      this.subject = subject;
      this.earlier = earlier;
      this.direct = direct;
    }
  }

  static final class Output {
    final Subject subject;
    final String kind;
    final List<String> partitions = new ArrayList<>();
    boolean whole;

    Output(Subject subject, String kind) {
      this.subject = subject;
      this.kind = kind;
    }
  }

  Statement(HookContext context) throws ReflectiveOperationException {
    String operation = context.getOperationName();
    movesRows = !operation.equals("CREATETABLE") && !operation.startsWith("ALTERTABLE");
    context.getInputs().forEach(this::addInput);
    context.getOutputs().forEach(entity -> addOutput(entity, context));
    ColumnLineage lineage = new ColumnLineage(context);
    columns = lineage.derivations();
    Map<String, Set<Object>> changed = Plans.changedPartitions(lineage.sinks());
    for (Output output : outputs.values()) {
      if (changed.containsKey(output.subject.name)) {
        output.partitions.retainAll(changed.get(output.subject.name));
      }
    }
  }

  boolean isEmpty() {
    return inputs.isEmpty() && outputs.isEmpty();
  }

  Input addInput(Subject subject, boolean earlier, boolean direct) {
    Input input = inputs.computeIfAbsent(subject.name, name -> new Input(subject, earlier, direct));
    input.direct |= direct;
    return input;
  }

  void write(Json json) {
    json.objects("inputs", inputs.values(), Statement::writeInput)
        .objects("outputs", outputs.values(), Statement::writeOutput)
        .objects("columns", columns, (fields, column) -> column.write(fields));
  }

  private void addInput(ReadEntity entity) {
    Subject subject = subject(entity);
    if (subject != null) {
      // Whether a table is under a view is told by its own entity, not by its partitions'.
      boolean isPartition = entity.getType() == Entity.Type.PARTITION;
      boolean direct = entity.isDirect() && !(isPartition && inputs.containsKey(subject.name));
      addInput(subject, false, direct).partitioned |= isPartition;
    }
  }

  private void addOutput(WriteEntity entity, HookContext context) {
    Subject subject =
        entity.getType() == Entity.Type.TABLE || entity.getType() == Entity.Type.PARTITION
            ? written(entity.getTable().getTTable(), context)
            : subject(entity);
    // A SELECT, and a stored common table expression, write their rows to scratch directories.
    if (subject == null || entity.isTempURI() || subject.name.contains(TEMPORARY_TABLE_SPACE)) {
      return;
    }
    String kind = Objects.toString(entity.getWriteType(), "");
    Output output = outputs.computeIfAbsent(kind + subject.name, key -> new Output(subject, kind));
    if (entity.getType() == Entity.Type.PARTITION) {
      output.partitions.add(entity.getPartition().getName());
    } else {
      output.whole = true;
    }
  }

  /** Of a table that it creates, Hive reads back the metastore's object only after a CTAS. */
  private static Subject written(Table table, HookContext context) {
    String operation = context.getOperationName();
    if (operation.equals("CREATETABLE_AS_SELECT") && !table.isTemporary()) {
      for (Map.Entry<LineageInfo.DependencyKey, ?> column : context.getLinfo().entrySet()) {
        Table created = column.getKey().getDataContainer().getTable();
        if (Subject.nameOf(created).equals(Subject.nameOf(table))) {
          return Subject.table(created);
        }
      }
    }
    boolean mayCreate =
        operation.startsWith("CREATE")
            || operation.equals("ALTERVIEW_AS")
            || operation.equals("IMPORT");
    return mayCreate ? Subject.tableByName(table) : Subject.table(table);
  }

  /** Null for what has no lineage, such as a function. */
  private static Subject subject(Entity entity) {
    switch (entity.getType()) {
      case TABLE:
      case PARTITION:
        Table table = entity.getTable().getTTable();
        if (table.getTableName().endsWith(LOADED_FILES)) {
          return Subject.directory(entity.getTable().getDataLocation());
        }
        return table.getDbName().equals(DUMMY_DATABASE) ? null : Subject.table(table);
      case DATABASE:
        return Subject.database(entity.getDatabase());
      case DFS_DIR:
      case LOCAL_DIR:
        return Subject.directory(entity.getD());
      default:
        return null;
    }
  }

  private static void writeInput(Json json, Input input) {
    input.subject.fields.accept(json);
    json.put("indirect", !input.direct)
        .put("earlier", input.earlier)
        .put("partitioned", input.partitioned);
  }

  private static void writeOutput(Json json, Output output) {
    output.subject.fields.accept(json);
    json.put("kind", output.kind)
        .put("whole", output.whole)
        .strings("partitions", output.partitions);
  }
}
