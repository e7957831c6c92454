<?xml version='1.0' encoding='UTF-8'?>
<job version="1">
  <stage name="sections" engine="default"/>
  <stage name="sentences" engine="default"/>
  <stage name="tokens" engine="default"/>
  <stage name="entities" engine="dictionary"/>
  <stage name="assertion" engine="rules"/>
  <option name="patient-folders" value="False"/>
  <option name="max-characters" value="12000000"/>
  <option name="max-xmi-megabytes" value="256"/>
  <option name="max-expansion" value="200"/>
  <option name="minimum-span" value="3"/>
  <option name="exclusion-tags" value="VB,VBD,VBG,VBN,VBP,VBZ,CC,CD,DT,EX,IN,LS,MD,PDT,POS,PP,PP$,PRP,PRP$,RP,TO,WDT,WP,WPS,WRB"/>
  <option name="consecutive-skips" value="0"/>
  <option name="total-skips" value="0"/>
  <option name="input" value="../notes.csv"/>
  <option name="format" value="xmi,csv"/>
  <option name="extensions" value="False"/>
  <option name="role-spans" value="head"/>
  <option name="dictionary" value="../dictionary"/>
  <option name="spacy-model" value="en_core_sci_sm"/>
  <option name="timeout" value="300"/>
</job>
