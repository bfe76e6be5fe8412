package io.combwise.engines;

import java.io.EOFException;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Paths;
import javax.management.JMException;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;

/** The main class of an engine's JVM. It answers statements from its parent until that is gone. */
public final class EngineMain {
  /** No statement: asks for the attributes of the hook's MXBean. */
  static final String HOOK_STATUS = "!status";

  /** No statement: answered with the process id, as soon as the engine is ready. */
  static final String READY = "!ready";

  private EngineMain() {}

  public static void main(String[] arguments) {
    PrintStream parent = System.out;
    System.setOut(System.err);
    int status = 1;
    try {
      serve(Engine.named(arguments[0]).start(Paths.get("").toAbsolutePath()), parent);
    } catch (EOFException e) {
      status = 0;
    } catch (Throwable e) {
      e.printStackTrace();
    }
    // The engines leave threads running, and all their files are about to be deleted.
    Runtime.getRuntime().halt(status);
  }

  /** Each answer is {@link Rows}, or the message of a failure. */
  private static void serve(Session session, PrintStream parent)
      throws IOException, ClassNotFoundException {
    ObjectOutputStream answers = new ObjectOutputStream(parent);
    answers.flush();
    ObjectInputStream statements = new ObjectInputStream(System.in);
    while (true) {
      String sql = (String) statements.readObject();
      Object answer;
      try {
        answer = answer(session, sql);
      } catch (Exception e) {
        e.printStackTrace();
        answer = messages(e);
      }
      answers.reset();
      answers.writeObject(answer);
      answers.flush();
    }
  }

  private static Rows answer(Session session, String sql) throws Exception {
    if (sql.equals(READY)) {
      Rows rows = new Rows("pid");
      rows.add(new Object[] {ManagementFactory.getRuntimeMXBean().getName().split("@")[0]});
      return rows;
    }
    if (sql.startsWith(Compactor.RUN)) {
      return Compactor.run(sql.substring(Compactor.RUN.length()));
    }
    return sql.equals(HOOK_STATUS) ? hookStatus() : session.run(sql);
  }

  private static Rows hookStatus() throws JMException {
    MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    ObjectName hook = new ObjectName("io.combwise:type=Hook");
    Rows rows = new Rows("attribute", "value");
    for (MBeanAttributeInfo attribute : server.getMBeanInfo(hook).getAttributes()) {
      rows.add(new Object[] {attribute.getName(), server.getAttribute(hook, attribute.getName())});
    }
    return rows;
  }

  private static String messages(Throwable failure) {
    StringBuilder text = new StringBuilder();
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      String message = cause.getMessage() == null ? cause.toString() : cause.getMessage();
      if (text.indexOf(message) < 0) {
        text.append(message).append('\n');
      }
    }
    // Tez puts whole stack traces into its messages; the log keeps them.
    return text.toString().replaceAll("(?m)^\\s+(at |\\.\\.\\. ).*\\R", "").trim();
  }
}
