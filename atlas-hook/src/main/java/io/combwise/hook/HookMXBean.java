package io.combwise.hook;

/** The state of delivery, as {@code io.combwise:type=Hook}. A figure that is unknown is -1. */
public interface HookMXBean {
  /** Changes that have not been published yet, the waiting and refused ones included. */
  long getBacklog();

  /** The age of the oldest of them. */
  long getLagSeconds();

  long getWaiting();

  long getRefused();

  long getPublished();

  long getLostLineage();

  /** Tables and databases that are still to be compared with the metastore. */
  long getUnverified();

  long getLogBytes();

  /** Why the hook is not getting on, or null. */
  String getTrouble();
}
