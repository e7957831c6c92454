 Semantic Group | Semantic Type | Section | Span | Negated | Uncertain | Generic | CUI | Preferred Text | Document Text 
Finding|Sign or Symptom|SIMPLE_SEGMENT|19,23|false|false|false|C0030193||pain
Anatomy|Body Part, Organ, or Organ Component|SIMPLE_SEGMENT|31,51|false|false|false|C0439736||right lower quadrant
Disorder|Disease or Syndrome|SIMPLE_SEGMENT|62,74|false|false|false|C0003615||appendicitis
Procedure|Therapeutic or Preventive Procedure|SIMPLE_SEGMENT|88,105|false|false|false|X0001255||CT of the abdomen
Anatomy|Body Part, Organ, or Organ Component|SIMPLE_SEGMENT|98,105|false|false|false|C0000726||abdomen
Anatomy|Body Part, Organ, or Organ Component|SIMPLE_SEGMENT|110,116|false|false|false|C0030797||pelvis
Anatomy|Body Part, Organ, or Organ Component|SIMPLE_SEGMENT|159,167|false|false|false|C0003617||appendix
Finding|Sign or Symptom|SIMPLE_SEGMENT|194,206|false|false|false|C0021368||inflammation
Disorder|Disease or Syndrome|SIMPLE_SEGMENT|243,250|true|false|false|C0000833||abscess
Finding|Sign or Symptom|SIMPLE_SEGMENT|254,262|true|false|false|X0001234||free air
Disorder|Disease or Syndrome|SIMPLE_SEGMENT|271,275|false|false|false|C0010709||cyst
Anatomy|Body Part, Organ, or Organ Component|SIMPLE_SEGMENT|291,302|false|false|false|C0227614||left kidney
Anatomy|Body Part, Organ, or Organ Component|SIMPLE_SEGMENT|296,302|false|false|false|C0022646||kidney
Disorder|Disease or Syndrome|SIMPLE_SEGMENT|304,314|true|false|false|C0242216||Gallstones
Procedure|Therapeutic or Preventive Procedure|SIMPLE_SEGMENT|362,374|false|false|false|C0020699||hysterectomy
Disorder|Disease or Syndrome|SIMPLE_SEGMENT|392,410|false|false|false|X0000096||Acute appendicitis
Disorder|Disease or Syndrome|SIMPLE_SEGMENT|398,410|false|false|false|C0003615||appendicitis
Finding|Sign or Symptom|SIMPLE_SEGMENT|419,430|false|false|false|C0549099||perforation
Anatomy|Body Part, Organ, or Organ Component|SIMPLE_SEGMENT|441,446|false|false|false|C0022646||renal
Disorder|Disease or Syndrome|SIMPLE_SEGMENT|441,451|false|false|false|C3887499||renal cyst
Disorder|Disease or Syndrome|SIMPLE_SEGMENT|447,451|false|false|false|C0010709||cyst

