import java.io.FileInputStream;
import java.io.InputStream;
import org.apache.uima.UIMAFramework;
import org.apache.uima.cas.CAS;
import org.apache.uima.cas.impl.XmiCasDeserializer;
import org.apache.uima.cas.text.AnnotationFS;
import org.apache.uima.util.CasCreationUtils;
import org.apache.uima.util.XMLInputSource;

/** Loads XMI files strictly, and prints for each its count of dependency nodes that cover their own form. */
public class LoadXmi {
  public static void main(String[] arguments) throws Exception {
    var types = UIMAFramework.getXMLParser().parseTypeSystemDescription(new XMLInputSource(arguments[0]));
    CAS cas = CasCreationUtils.createCas(types, null, null);
    var node = cas.getTypeSystem().getType("org.apache.ctakes.typesystem.type.syntax.ConllDependencyNode");
    for (int i = 1; i < arguments.length; i++) {
      cas.reset();
      try (InputStream input = new FileInputStream(arguments[i])) {
        XmiCasDeserializer.deserialize(input, cas, false);
      }
      int count = 0;
      for (AnnotationFS word : cas.getAnnotationIndex(node)) {
        if (word.getCoveredText().equals(word.getStringValue(node.getFeatureByBaseName("form")))) {
          count++;
        }
      }
      System.out.println(count);
    }
  }
}
