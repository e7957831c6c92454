import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.jms.BytesMessage;
import javax.jms.Message;
import javax.jms.TextMessage;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;

/**
 * Stands in for cTAKES' Java sender and receiver, which are not on Maven. It sends files as JMS text, then the stop
 * message, and saves each reply, decoding it in pieces as they do.
 */
public class JavaSide {
  private static final String STOP = "Apache cTAKES PBJ Stop Message.";

  public static void main(String[] arguments) throws Exception {
    try (var context = new ActiveMQConnectionFactory("tcp://127.0.0.1:" + arguments[0]).createContext()) {
      var outbound = context.createQueue("JavaToPy");
      var replies = context.createConsumer(context.createQueue("PyToJava"));
      for (int index = 2; index < arguments.length; index++) {
        context.createProducer().send(outbound, Files.readString(Path.of(arguments[index])));
      }
      context.createProducer().send(outbound, STOP);
      String text;
      for (int count = 0; !(text = textOf(replies.receive(120_000))).equals(STOP); count++) {
        Files.writeString(Path.of(arguments[1], count + ".xmi"), text);
      }
    }
  }

  private static String textOf(Message message) throws Exception {
    if (message instanceof TextMessage whole) {
      return whole.getText();
    }
    var text = new StringBuilder();
    byte[] piece = new byte[1024];
    for (int size; (size = ((BytesMessage) message).readBytes(piece)) > 0; ) {
      text.append(new String(piece, 0, size, StandardCharsets.UTF_8));
    }
    return text.toString();
  }
}
