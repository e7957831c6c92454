import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.ctakes.core.cr.FileTreeReader;
import org.apache.ctakes.core.cr.XmiTreeReader;
import org.apache.ctakes.core.pipeline.PiperFileReader;
import org.apache.uima.analysis_engine.AnalysisEngine;
import org.apache.uima.collection.CollectionReader;
import org.apache.uima.fit.factory.AnalysisEngineFactory;
import org.apache.uima.fit.factory.CollectionReaderFactory;
import org.apache.uima.fit.factory.JCasFactory;

/**
 * Runs pieces of piper over folders, keeping their models loaded between runs.
 *
 * <p>A request is one line of tab-separated fields: text or xmi, the input folder, and then the pieces, whose
 * lines are joined by semicolons. The answer is the CPU seconds that the notes took, or an exception.
 */
public class Driver {
  private static final Map<String, AnalysisEngine> ENGINES = new HashMap<>();

  public static void main(String[] arguments) throws Exception {
    PrintStream answers = System.out;
    System.setOut(System.err);
    var requests = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = requests.readLine()) != null; ) {
      try {
        answers.println(run(line.split("\t")));
      } catch (Exception | LinkageError error) {
        error.printStackTrace();
        Throwable cause = error;
        while (cause.getCause() != null) {
          cause = cause.getCause();
        }
        answers.println((cause + " at " + cause.getStackTrace()[0]).replace('\n', ' '));
      }
      answers.flush();
    }
    System.exit(0);
  }

  private static AnalysisEngine engine(String piece) throws Exception {
    if (!ENGINES.containsKey(piece)) {
      var piper = new PiperFileReader();
      for (String line : piece.split(";")) {
        piper.parsePipelineLine(line.trim());
      }
      ENGINES.put(piece, AnalysisEngineFactory.createEngine(piper.getBuilder().getAnalysisEngineDesc()));
    }
    return ENGINES.get(piece);
  }

  private static double run(String[] fields) throws Exception {
    List<AnalysisEngine> engines = new ArrayList<>();
    for (int index = 2; index < fields.length; index++) {
      engines.add(engine(fields[index]));
    }
    Class<? extends CollectionReader> kind = fields[0].equals("xmi") ? XmiTreeReader.class : FileTreeReader.class;
    CollectionReader reader = CollectionReaderFactory.createReader(kind, "InputDirectory", fields[1]);
    var cas = JCasFactory.createJCas().getCas();
    long started = cpuMillis();
    while (reader.hasNext()) {
      cas.reset();
      reader.getNext(cas);
      for (AnalysisEngine engine : engines) {
        engine.process(cas);
      }
    }
    return (cpuMillis() - started) / 1000.0;
  }

  private static long cpuMillis() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis();
  }
}
