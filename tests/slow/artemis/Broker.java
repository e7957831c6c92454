import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.config.impl.SecurityConfiguration;
import org.apache.activemq.artemis.core.security.Role;
import org.apache.activemq.artemis.core.server.JournalType;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.apache.activemq.artemis.core.settings.impl.AddressSettings;
import org.apache.activemq.artemis.spi.core.security.ActiveMQJAASSecurityManager;
import org.apache.activemq.artemis.spi.core.security.jaas.InVMLoginModule;

/** An Artemis broker on a loopback port, for the user guest, with its journal in the working folder. */
public class Broker {
  public static void main(String[] arguments) throws Exception {
    var settings = new ConfigurationImpl()
        .setJournalType(JournalType.NIO)
        .setMaxDiskUsage(-1)
        .addAcceptorConfiguration("all", "tcp://127.0.0.1:" + arguments[0]);
    // On this queue, cTAKES' messages expire after three seconds in place of 300.
    settings.addAddressSetting("brief", new AddressSettings().setMaxExpiryDelay(3000L));
    settings.putSecurityRoles("#", java.util.Set.of(role("all", true), role("limited", false)));
    var users = new SecurityConfiguration();
    users.addUser("guest", "guest");
    users.addRole("guest", "all");
    users.addUser("limited", "limited");
    users.addRole("limited", "limited");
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

  private static Role role(String name, boolean mayManage) {
    return new Role(name, true, true, true, true, true, true, mayManage, true, true, true, true, true);
  }
}
