import ca.uhn.fhir.context.FhirContext;
import ca.uhn.fhir.validation.ResultSeverityEnum;
import java.nio.file.Files;
import java.nio.file.Path;
import org.hl7.fhir.common.hapi.validation.validator.FhirInstanceValidator;

/** Prints a line for each error that HL7's validator finds in NDJSON files of FHIR R4 resources. */
public class Validate {
  public static void main(String[] paths) throws Exception {
    var context = FhirContext.forR4();
    var validator = context.newValidator().registerValidatorModule(new FhirInstanceValidator(context));
    for (String path : paths) {
      int line = 0;
      for (String resource : Files.readAllLines(Path.of(path))) {
        line++;
        for (var message : validator.validateWithResult(resource).getMessages()) {
          if (message.getSeverity().ordinal() >= ResultSeverityEnum.ERROR.ordinal()) {
            System.out.println(Path.of(path).getFileName() + ":" + line + ": " + message.getMessage());
          }
        }
      }
    }
  }
}
