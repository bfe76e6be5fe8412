package io.combwise.engines;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URL;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Reads and tags an Atlas over REST, with none of the product's code, and steers the fake. */
final class Atlas implements AutoCloseable {
  /** Tests write their JSON with single quotes. */
  static final ObjectMapper JSON =
      JsonMapper.builder().enable(JsonReadFeature.ALLOW_SINGLE_QUOTES).build();

  private static final int PAGE = 1000;

  final List<String> addresses = new ArrayList<>();
  final String user;
  final String password;

  private Process fake;
  private String control;
  private String cookie;

  private Atlas(String user, String password) {
    this.user = user;
    this.password = password;
  }

  /** The server that {@code ATLAS_URL} names, or else a new fake. */
  static Atlas any() throws IOException {
    String url = System.getenv("ATLAS_URL");
    if (url == null || url.isEmpty()) {
      return fake();
    }
    Atlas atlas = new Atlas(System.getenv("ATLAS_USER"), System.getenv("ATLAS_PASSWORD"));
    atlas.addresses.add(url);
    return atlas;
  }

  static Atlas fake() throws IOException {
    Atlas atlas = new Atlas("admin", "admin");
    atlas.fake =
        new ProcessBuilder(Combwise.BINARIES.resolve("fake-atlas").toString())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    String url =
        new BufferedReader(new InputStreamReader(atlas.fake.getInputStream(), UTF_8)).readLine();
    JsonNode addresses = atlas.exchange("GET", url + "/fake/addresses", null);
    addresses.get("servers").forEach(server -> atlas.addresses.add(server.asText()));
    atlas.control = addresses.get("control").asText();
    return atlas;
  }

  boolean isFake() {
    return fake != null;
  }

  /** Replaces the fake's faults: {@code {'errorRate': 0.5}}. */
  void setFaults(String faults) throws IOException {
    exchange("POST", control + "/fake/faults", faults);
  }

  void stopRecording() throws IOException {
    exchange("POST", control + "/fake/recording", "false");
  }

  /** The fake's {@code journal}, {@code requests} or {@code counts}. */
  JsonNode record(String name) throws IOException {
    return exchange("GET", control + "/fake/" + name, null);
  }

  /** A path under /api/atlas/v2. What Atlas does not have is a missing node. */
  JsonNode get(String path) throws IOException {
    return exchange("GET", addresses.get(0) + "/api/atlas/v2/" + path, null);
  }

  JsonNode post(String path, String body, Object... arguments) throws IOException {
    String url = addresses.get(0) + "/api/atlas/v2/" + path;
    return exchange("POST", url, String.format(body, arguments));
  }

  /** The live entity of this name, or a missing node. */
  JsonNode entity(String type, String qualifiedName) throws IOException {
    String name = URLEncoder.encode(qualifiedName, "UTF-8");
    return get("entity/uniqueAttribute/type/" + type + "?attr:qualifiedName=" + name)
        .path("entity");
  }

  /** It may be deleted. */
  JsonNode entity(String guid) throws IOException {
    return get("entity/guid/" + guid).path("entity");
  }

  /** The GUIDs of the live entities that a relationship attribute leads to. */
  static Set<String> linked(JsonNode entity, String attribute) {
    Set<String> guids = new TreeSet<>();
    JsonNode links = entity.path("relationshipAttributes").path(attribute);
    for (JsonNode link : links.isObject() ? JSON.createArrayNode().add(links) : links) {
      if (link.path("entityStatus").asText().equals("ACTIVE")
          && link.path("relationshipStatus").asText().equals("ACTIVE")) {
        guids.add(link.get("guid").asText());
      }
    }
    return guids;
  }

  /** The qualified names of the live entities of a type that end in a suffix. */
  Set<String> names(String type, String suffix) throws IOException {
    Set<String> names = new TreeSet<>();
    for (int offset = 0; ; offset += PAGE) {
      String search =
          "{'typeName': '%s', 'excludeDeletedEntities': true, 'limit': %d, 'offset': %d,"
              + " 'entityFilters': {'attributeName': 'qualifiedName', 'operator': 'endsWith',"
              + " 'attributeValue': '%s'}}";
      JsonNode page = post("search/basic", search, type, PAGE, offset, suffix).path("entities");
      page.forEach(entity -> names.add(entity.at("/attributes/qualifiedName").asText()));
      if (page.size() < PAGE) {
        return names;
      }
    }
  }

  /** Gives an entity a classification, which is defined first if it is new. */
  void tag(String guid, String tag) throws IOException {
    if (get("types/typedef/name/" + tag).isMissingNode()) {
      post("types/typedefs", "{'classificationDefs': [{'name': '%s'}]}", tag);
    }
    post(
        "entity/guid/" + guid + "/classifications",
        "[{'typeName': '%s', 'propagate': false}]",
        tag);
  }

  /** Assigns a new term, in a new glossary of the same name. */
  void assignTerm(String guid, String term) throws IOException {
    String glossary = post("glossary", "{'name': '%s'}", term).get("guid").asText();
    JsonNode made =
        post("glossary/term", "{'name': '%s', 'anchor': {'glossaryGuid': '%s'}}", term, glossary);
    post(
        "glossary/terms/" + made.get("guid").asText() + "/assignedEntities",
        "[{'guid': '%s'}]",
        guid);
  }

  static List<String> tags(JsonNode entity) {
    return entity.path("classifications").findValuesAsText("typeName");
  }

  @Override
  public void close() {
    if (fake != null) {
      fake.destroyForcibly();
    }
  }

  private JsonNode exchange(String method, String url, String body) throws IOException {
    HttpURLConnection connection = (HttpURLConnection) new URL(url).openConnection();
    connection.setRequestMethod(method);
    connection.setRequestProperty("Accept", "application/json");
    byte[] login = (user + ":" + password).getBytes(UTF_8);
    connection.setRequestProperty(
        "Authorization", "Basic " + Base64.getEncoder().encodeToString(login));
    if (cookie != null) {
      connection.setRequestProperty("Cookie", cookie);
    }
    if (body != null) {
      connection.setRequestProperty("Content-Type", "application/json");
      connection.setDoOutput(true);
      try (OutputStream out = connection.getOutputStream()) {
        JSON.writeValue(out, JSON.readTree(body));
      }
    }
    int status = connection.getResponseCode();
    if (connection.getHeaderField("Set-Cookie") != null) {
      cookie = connection.getHeaderField("Set-Cookie").split(";")[0];
    }
    try (InputStream in =
        status < 400 ? connection.getInputStream() : connection.getErrorStream()) {
      String reply = Combwise.text(in);
      if (status == 404 && method.equals("GET")) {
        return MissingNode.getInstance();
      }
      if (status >= 300) {
        throw new IOException(method + " " + url + ": " + status + " " + reply);
      }
      return JSON.readTree(reply);
    }
  }
}
