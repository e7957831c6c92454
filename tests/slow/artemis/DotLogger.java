package org.apache.ctakes.core.util.log;

/** The bridge's classes pass arguments that cTAKES 6.0.0's progress logger lacks. This one takes them, and is silent. */
public final class DotLogger implements java.io.Closeable {
  public DotLogger() {}

  public DotLogger(org.slf4j.Logger logger, String message, Object... values) {}

  @Override
  public void close() throws java.io.IOException {}
}
