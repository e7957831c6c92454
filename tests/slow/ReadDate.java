import java.io.FileInputStream;
import org.apache.ctakes.core.util.doc.NoteSpecs;
import org.apache.ctakes.core.util.doc.SourceMetadataUtil;
import org.apache.uima.cas.impl.XmiCasDeserializer;
import org.apache.uima.fit.factory.JCasFactory;

/** Prints the date of an XMI file, as cTAKES' two ways of reading it give it. */
public class ReadDate {
  public static void main(String[] arguments) throws Exception {
    var cas = JCasFactory.createJCas();
    XmiCasDeserializer.deserialize(new FileInputStream(arguments[0]), cas.getCas());
    var start = SourceMetadataUtil.getStartDate(SourceMetadataUtil.getSourceData(cas));
    System.out.printf("dates %tF %tF%n", new NoteSpecs(cas).getNoteDate(), start);
  }
}
