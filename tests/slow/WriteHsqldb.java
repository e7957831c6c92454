import java.sql.DriverManager;

/** Runs each argument in a new HSQLDB database, site, which then saves itself as site.script. */
public class WriteHsqldb {
  public static void main(String[] statements) throws Exception {
    Class.forName("org.hsqldb.jdbcDriver");
    var database = DriverManager.getConnection("jdbc:hsqldb:file:site", "sa", "").createStatement();
    for (String statement : statements) {
      database.execute(statement);
    }
    database.execute("SHUTDOWN");
  }
}
