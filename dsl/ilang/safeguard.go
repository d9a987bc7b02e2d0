package ilang

import (
	"github.com/nilscript-go/nilscript/preview"
)

// A safeguard is what the owner must be shown before a verb runs.
type safeguard struct {
	en, ar string

	// needs names what met looks for, for a host whose plan lacks it.
	needs string
	met   func(facts) bool
}

const undoing = "undo"

func hasChanges(f facts) bool { return len(f.Plan.Changes) > 0 }

func hasChangesAndContent(f facts) bool { return hasChanges(f) && f.Content != nil }

var safeguards = map[string]safeguard{
	"WRIT": {"Write a file", "كتابة ملف", "Changes and content", hasChangesAndContent},
	"CACH": {"Store a cache", "تخزين نسخة مؤقتة", "Changes and content", hasChangesAndContent},
	"SAVE": {"Save a checkpoint", "حفظ نقطة استعادة", "Changes and content", hasChangesAndContent},
	"COPY": {"Copy", "نسخ", "Changes", hasChanges},
	"MOVE": {"Move", "نقل", "Changes", hasChanges},
	"DEL":  {"Delete", "حذف", "Changes", hasChanges},
	"SYNC": {
		"Sync one way, from {plan.origin} to {plan.destination}, in {plan.changes, plural, one {# change} other {# changes}}",
		"مزامنة باتجاه واحد من {plan.origin} إلى {plan.destination}، وعدد التغييرات {plan.changes, plural, other {#}}",
		"Origin and Destination", func(f facts) bool { return f.Plan.Origin != "" && f.Plan.Destination != "" },
	},
	"SEND": {
		"Send to {plan.destination}", "إرسال إلى {plan.destination}",
		"Destination and content", func(f facts) bool { return f.Plan.Destination != "" && f.Content != nil },
	},
	"RUN": {
		"Run the command {plan.command} in the sandbox {plan.sandbox}", "تشغيل الأمر {plan.command} في البيئة المعزولة {plan.sandbox}",
		"Command and Sandbox", func(f facts) bool { return f.Plan.Command != "" && f.Plan.Sandbox != "" },
	},
	"DPLO": {
		"Deploy to the environment {plan.destination}, with the rollback plan {plan.rollback}", "نشر في البيئة {plan.destination}، وخطة التراجع {plan.rollback}",
		"Destination and Rollback", func(f facts) bool { return f.Plan.Destination != "" && f.Plan.Rollback != "" },
	},
	undoing: {en: "Undo a step", ar: "التراجع عن خطوة"},
}

func safeguardOf(verb string) safeguard {
	if s, ok := safeguards[verb]; ok {
		return s
	}
	return safeguard{
		"Apply " + verb + " to {plan.destination}", "تطبيق " + verb + " على {plan.destination}",
		"Destination", func(f facts) bool { return f.Plan.Destination != "" },
	}
}

func checkSafeguard(verb string, f facts) error {
	if s := safeguardOf(verb); !s.met(f) {
		return Errorf(Unavailable, "the host's plan for %s must have %s, which the owner has to see", verb, s.needs)
	}
	return nil
}

// Every preview goes on to list each change, then the content, then the step.
const (
	detailsEN = `{plan.changes, list, empty {} each {
  {action, select,` +
		` create {create {path} ({after.bytes, plural, one {# byte} other {# bytes}}){from, optional, present { from {from}} absent {}}, overwriting nothing}` +
		` overwrite {OVERWRITE {path} ({before.bytes, plural, one {# byte} other {# bytes}}) with {after.bytes, plural, one {# byte} other {# bytes}}{from, optional, present { from {from}} absent {}}}` +
		` delete {delete {path} ({before.bytes, plural, one {# byte} other {# bytes}})}` +
		` make_folder {make the folder {path}}` +
		` remove_folder {remove the folder {path}}}}}` +
		`{content, optional, absent {} present {
  content: {content.shown, select,` +
		` whole {{content.start}}` +
		` start {{content.bytes} bytes with SHA-256 {content.sha256}, of which only the first {content.start_bytes} are shown: {content.start}}` +
		` none {{content.bytes} bytes that are not text, with SHA-256 {content.sha256}}}}}
  step: {step}`

	detailsAR = `{plan.changes, list, empty {} each {
  {action, select,` +
		` create {إنشاء {path} ({after.bytes} بايت){from, optional, present { من {from}} absent {}} دون استبدال أي ملف}` +
		` overwrite {استبدال {path} ({before.bytes} بايت) بمحتوى حجمه {after.bytes} بايت{from, optional, present { من {from}} absent {}}}` +
		` delete {حذف {path} ({before.bytes} بايت)}` +
		` make_folder {إنشاء المجلد {path}}` +
		` remove_folder {إزالة المجلد {path}}}}}` +
		`{content, optional, absent {} present {
  المحتوى: {content.shown, select,` +
		` whole {{content.start}}` +
		` start {{content.bytes} بايت ببصمة SHA-256 {content.sha256}، يُعرض منها أول {content.start_bytes} فقط: {content.start}}` +
		` none {{content.bytes} بايت ليست نصًا، ببصمة SHA-256 {content.sha256}}}}}
  الخطوة: {step}`
)

func previewOf(verb string) preview.Templates {
	s := safeguardOf(verb)
	return preview.Templates{
		"en": "{check, select, true {Check, and do not run, the step {step}} false {" + s.en + detailsEN + "}}",
		"ar": "{check, select, true {فحص الخطوة {step} دون تنفيذها} false {" + s.ar + detailsAR + "}}",
	}
}
