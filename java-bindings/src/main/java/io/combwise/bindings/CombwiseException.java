package io.combwise.bindings;

/** A failure in words that a user can act on. Native code throws it too. */
public final class CombwiseException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public CombwiseException(String message) {
    super(message);
  }

  public CombwiseException(String message, Throwable cause) {
    super(message, cause);
  }
}
