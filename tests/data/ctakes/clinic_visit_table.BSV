 Semantic Group | Semantic Type | Section | Span | Negated | Uncertain | Generic | CUI | Preferred Text | Document Text 
Finding|Sign or Symptom|SIMPLE_SEGMENT|17,22|false|false|false|C0010200||Cough
Disorder|Disease or Syndrome|SIMPLE_SEGMENT|120,135|false|false|false|C0011860||type 2 diabetes
Disorder|Disease or Syndrome|SIMPLE_SEGMENT|127,135|false|false|false|C0011849||diabetes
Disorder|Disease or Syndrome|SIMPLE_SEGMENT|140,152|false|false|false|C0020538||hypertension
Finding|Sign or Symptom|SIMPLE_SEGMENT|168,184|false|false|false|C0239134||productive cough
Finding|Sign or Symptom|SIMPLE_SEGMENT|179,184|false|false|false|C0010200||cough
Anatomy|Body Part, Organ, or Organ Component|SIMPLE_SEGMENT|194,199|false|false|false|C0817096||chest
Finding|Sign or Symptom|SIMPLE_SEGMENT|200,204|false|false|false|C0030193||pain
Finding|Sign or Symptom|SIMPLE_SEGMENT|230,235|true|false|false|C0015967||fever
Finding|Sign or Symptom|SIMPLE_SEGMENT|237,243|false|false|false|C0085593||chills
Finding|Sign or Symptom|SIMPLE_SEGMENT|245,264|true|false|false|C0013404||shortness of breath
Finding|Sign or Symptom|SIMPLE_SEGMENT|268,276|false|false|false|C0042963||vomiting
Drug|Pharmacologic Substance|SIMPLE_SEGMENT|288,297|false|false|false|C0025598||metformin
Drug|Pharmacologic Substance|SIMPLE_SEGMENT|321,331|false|false|false|C0065374||lisinopril
Disorder|Disease or Syndrome|SIMPLE_SEGMENT|391,397|false|false|false|C0038454||stroke
Anatomy|Body Part, Organ, or Organ Component|SIMPLE_SEGMENT|402,407|false|false|false|C0009368||colon
Disorder|Disease or Syndrome|SIMPLE_SEGMENT|402,414|true|false|false|C0007102||colon cancer
Disorder|Disease or Syndrome|SIMPLE_SEGMENT|408,414|true|false|false|X0000140||cancer
Procedure|Therapeutic or Preventive Procedure|SIMPLE_SEGMENT|417,437|false|false|false|C0031809||PHYSICAL EXAMINATION
Finding|Sign or Symptom|SIMPLE_SEGMENT|446,454|false|false|false|X0000202||Crackles
Anatomy|Body Part, Organ, or Organ Component|SIMPLE_SEGMENT|462,478|false|false|false|C1261075||right lower lobe
Anatomy|Body Part, Organ, or Organ Component|SIMPLE_SEGMENT|468,478|false|false|false|C0225758||lower lobe
Finding|Sign or Symptom|SIMPLE_SEGMENT|483,491|true|false|false|C0043144||wheezing
Anatomy|Body Part, Organ, or Organ Component|SIMPLE_SEGMENT|493,500|false|false|false|C0000726||Abdomen
Finding|Sign or Symptom|SIMPLE_SEGMENT|508,517|false|false|false|C0234233||nontender
Disorder|Disease or Syndrome|SIMPLE_SEGMENT|553,562|false|true|false|C0032285||pneumonia
Anatomy|Body Part, Organ, or Organ Component|SIMPLE_SEGMENT|581,586|false|false|false|C0817096||chest
Procedure|Therapeutic or Preventive Procedure|SIMPLE_SEGMENT|581,592|false|false|false|C0039985||chest x-ray
Procedure|Therapeutic or Preventive Procedure|SIMPLE_SEGMENT|587,592|false|false|false|C1962945||x-ray
Drug|Pharmacologic Substance|SIMPLE_SEGMENT|603,615|false|false|false|C0052796||azithromycin
Finding|Sign or Symptom|SIMPLE_SEGMENT|643,648|false|false|false|C0015967||fever
Finding|Sign or Symptom|SIMPLE_SEGMENT|662,669|false|false|false|C0013404||dyspnea

