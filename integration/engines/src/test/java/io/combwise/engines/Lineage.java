package io.combwise.engines;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** The lineage of one database as Atlas has it now, in the notation of lineage.sql. */
final class Lineage {
  final List<JsonNode> processes = new ArrayList<>();

  private final Site site;
  private final String database;
  private final Map<String, JsonNode> read = new HashMap<>();

  Lineage(Site site, String database) throws IOException {
    this.site = site;
    this.database = database;
    Set<String> guids = new TreeSet<>();
    for (JsonNode table : linked(site.entity("hive_db", database), "tables")) {
      guids.addAll(Atlas.linked(table, "inputToProcesses"));
      guids.addAll(Atlas.linked(table, "outputFromProcesses"));
    }
    for (String guid : guids) {
      if (entity(guid).get("typeName").asText().equals("hive_process")) {
        processes.add(entity(guid));
      }
    }
  }

  /** One block of lines for each process, sorted. */
  List<String> describe() throws IOException {
    List<String> blocks = new ArrayList<>();
    for (JsonNode process : processes) {
      List<String> runs = new ArrayList<>();
      for (JsonNode execution : linked(process, "processExecutions")) {
        runs.add(("ran: " + writes(execution)).trim());
      }
      Collections.sort(runs);
      Set<String> columns = new TreeSet<>();
      for (JsonNode column : linked(process, "columnLineages")) {
        boolean copied = text(column, "depenendencyType").equals("SIMPLE");
        columns.add(
            names(column, "outputs")
                + " <- "
                + names(column, "inputs")
                + (copied ? "" : " (computed)"));
      }
      List<String> lines = new ArrayList<>();
      lines.add("=> " + names(process, "inputs") + " -> " + names(process, "outputs"));
      lines.addAll(runs);
      lines.addAll(columns);
      blocks.add(String.join("\n", lines));
    }
    Collections.sort(blocks);
    return blocks;
  }

  /** The live entities that a relationship attribute leads to. */
  List<JsonNode> linked(JsonNode entity, String attribute) throws IOException {
    List<JsonNode> entities = new ArrayList<>();
    for (String guid : Atlas.linked(entity, attribute)) {
      entities.add(entity(guid));
    }
    return entities;
  }

  static String text(JsonNode entity, String attribute) {
    return entity.path("attributes").path(attribute).asText();
  }

  private String writes(JsonNode execution) throws IOException {
    List<String> writes = new ArrayList<>();
    for (JsonNode write : linked(execution, "combwiseWrites")) {
      StringBuilder line = new StringBuilder(text(write, "writeType"));
      line.append(' ').append(local(text(write, "tableName")));
      write
          .at("/attributes/partitionNames")
          .forEach(name -> line.append(' ').append(name.asText()));
      writes.add(line.toString());
    }
    return writes.stream().sorted().collect(joining("; "));
  }

  private String names(JsonNode process, String side) throws IOException {
    Set<String> names = new TreeSet<>();
    for (JsonNode link : process.path("relationshipAttributes").path(side)) {
      if (link.path("relationshipStatus").asText().equals("ACTIVE")) {
        JsonNode far = entity(link.get("guid").asText());
        boolean dropped = far.get("status").asText().equals("DELETED");
        names.add(local(text(far, "qualifiedName")) + (dropped ? " (dropped)" : ""));
      }
    }
    return String.join(", ", names);
  }

  private String local(String name) {
    return name.replace(site.qualified(""), "").replaceFirst("^" + database + "\\.", "");
  }

  private JsonNode entity(String guid) throws IOException {
    if (!read.containsKey(guid)) {
      read.put(guid, site.atlas.entity(guid));
    }
    return read.get(guid);
  }
}
