import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.config.impl.SecurityConfiguration;
import org.apache.activemq.artemis.core.security.Role;
import org.apache.activemq.artemis.core.server.JournalType;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.apache.activemq.artemis.spi.core.security.ActiveMQJAASSecurityManager;
import org.apache.activemq.artemis.spi.core.security.jaas.InVMLoginModule;

/** An Artemis broker on a loopback port, for the user guest, with its journal in the working folder. */
public class Broker {
  public static void main(String[] arguments) throws Exception {
    var settings = new ConfigurationImpl()
        .setJournalType(JournalType.NIO)
        .setMaxDiskUsage(-1)
        .addAcceptorConfiguration("all", "tcp://127.0.0.1:" + arguments[0]);
    settings.putSecurityRoles(
        "#", java.util.Set.of(new Role("all", true, true, true, true, true, true, true, true, true, true, true, true)));
    var users = new SecurityConfiguration();
    users.addUser("guest", "guest");
    users.addRole("guest", "all");
    // cTAKES' Java side connects without a name.
    users.setDefaultUser("guest");
    new EmbeddedActiveMQ()
        .setConfiguration(settings)
        .setSecurityManager(new ActiveMQJAASSecurityManager(InVMLoginModule.class.getName(), users))
        .start();
    System.out.println("ready");
    System.in.read();
    System.exit(0);
  }
}
