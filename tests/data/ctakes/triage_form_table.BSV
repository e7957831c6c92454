 Semantic Group | Semantic Type | Section | Span | Negated | Uncertain | Generic | CUI | Preferred Text | Document Text 
Finding|Sign or Symptom|SIMPLE_SEGMENT|4,12|false|false|false|C0018681||headache
Finding|Sign or Symptom|SIMPLE_SEGMENT|23,28|false|false|false|C0015967||Fever
Finding|Sign or Symptom|SIMPLE_SEGMENT|33,39|false|false|false|C0027497||Nausea
Anatomy|Body Part, Organ, or Organ Component|SIMPLE_SEGMENT|45,49|false|false|false|C0027530||Neck
Finding|Sign or Symptom|SIMPLE_SEGMENT|45,59|false|false|false|C0151315||Neck stiffness
Finding|Sign or Symptom|SIMPLE_SEGMENT|50,59|false|false|false|X0000268||stiffness
Finding|Sign or Symptom|SIMPLE_SEGMENT|68,79|false|false|false|C0085636||photophobia
Finding|Sign or Symptom|SIMPLE_SEGMENT|84,88|false|false|false|C0015230||rash
Disorder|Disease or Syndrome|SIMPLE_SEGMENT|95,103|false|false|false|C0149931||migraine
Disorder|Disease or Syndrome|SIMPLE_SEGMENT|105,111|false|false|false|C0004096||asthma
Drug|Pharmacologic Substance|SIMPLE_SEGMENT|118,127|false|false|false|C0001927||albuterol
Drug|Pharmacologic Substance|SIMPLE_SEGMENT|129,138|false|false|false|C0020740||ibuprofen
Drug|Pharmacologic Substance|SIMPLE_SEGMENT|178,191|false|false|false|C0000970||acetaminophen

