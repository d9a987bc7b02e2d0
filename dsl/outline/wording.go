package outline

import (
	"fmt"
	"time"

	"github.com/nilscript-go/nilscript/dsl"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A wording is the phrases of one of [dsl.Languages].
type wording struct {
	language    string
	rightToLeft bool
	comma       string

	action, query, condition, all, first, foreach, await, wait, notify string

	ways     map[dsl.Way]string
	policies map[dsl.Policy]string
	undoing  map[nilwire.Reversibility]string

	end, retries, offset, later, refused, approval string

	mostActions, money, approvals, irreversible string

	// count words a number of days, hours, minutes or seconds, by the index of the unit.
	count func(n int64, unit int) string
}

func (o Outline) wording() *wording {
	if o.plan.Language() == "ar" {
		return &arabic
	}
	return &english
}

var english = wording{
	language:  "en",
	comma:     ", ",
	action:    "Do %s",
	query:     "Read %s",
	condition: "Check %s",
	all:       "Run %s side by side, and wait for all",
	first:     "Run %s side by side, until one succeeds",
	foreach:   "For each %s in %s, at most %d",
	await:     "Wait up to %[2]s for the owner's decision on %[1]s",
	wait:      "Wait %s",
	notify:    "Send the notice %s",
	ways: map[dsl.Way]string{
		dsl.Next: "then: %s", dsl.OnTrue: "if so: %s", dsl.OnFalse: "if not: %s", dsl.OnApproved: "if approved: %s",
		dsl.OnRejected: "if rejected: %s", dsl.OnTimeout: "if time runs out: %s", dsl.OnError: "if it fails: %s",
	},
	policies: map[dsl.Policy]string{dsl.Continue: "skip it", dsl.Compensate: "undo the steps so far"},
	undoing: map[nilwire.Reversibility]string{
		nilwire.Reversible: "can be undone", nilwire.Compensable: "can be offset", nilwire.Irreversible: "cannot be undone",
	},
	end:          "end",
	retries:      "attempts: at most %d",
	offset:       "to make up for it: %s",
	later:        "known only later: %s",
	refused:      "would be refused now: %s",
	approval:     "waits for approval",
	mostActions:  "Actions: at most %d",
	money:        "Money known so far: at most %s",
	approvals:    "Will wait for approval: %s",
	irreversible: "First step that cannot be undone: %s",
	count: func(n int64, unit int) string {
		word := [...]string{"day", "hour", "minute", "second"}[unit]
		if n > 1 {
			word += "s"
		}
		return fmt.Sprint(n, " ", word)
	},
}

var arabic = wording{
	language:    "ar",
	rightToLeft: true,
	comma:       "، ",
	action:      "تنفيذ %s",
	query:       "قراءة %s",
	condition:   "فحص الشرط %s",
	all:         "تشغيل %s معًا، وانتظارها كلها",
	first:       "تشغيل %s معًا، حتى ينجح أحدها",
	foreach:     "تكرار لكل %s في %s، بحد أقصى %d",
	await:       "انتظار قرار المالك في %s، والمهلة %s",
	wait:        "انتظار مدته %s",
	notify:      "إرسال الإشعار %s",
	ways: map[dsl.Way]string{
		dsl.Next: "ثم: %s", dsl.OnTrue: "إن تحقق: %s", dsl.OnFalse: "إن لم يتحقق: %s", dsl.OnApproved: "عند الموافقة: %s",
		dsl.OnRejected: "عند الرفض: %s", dsl.OnTimeout: "عند انتهاء المهلة: %s", dsl.OnError: "عند الفشل: %s",
	},
	policies: map[dsl.Policy]string{dsl.Continue: "تخطّي الخطوة", dsl.Compensate: "التراجع عن الخطوات السابقة"},
	undoing: map[nilwire.Reversibility]string{
		nilwire.Reversible: "يمكن التراجع عنها", nilwire.Compensable: "يمكن تعويضها", nilwire.Irreversible: "لا يمكن التراجع عنها",
	},
	end:          "النهاية",
	retries:      "المحاولات: %d على الأكثر",
	offset:       "للتعويض عنها: %s",
	later:        "يُعرف لاحقًا: %s",
	refused:      "ستُرفض لو نُفّذت الآن: %s",
	approval:     "تنتظر الموافقة",
	mostActions:  "الإجراءات: %d على الأكثر",
	money:        "المبالغ المعروفة حتى الآن: %s على الأكثر",
	approvals:    "خطوات تنتظر الموافقة: %s",
	irreversible: "أول خطوة لا يمكن التراجع عنها: %s",
	count: func(n int64, unit int) string {
		forms := [...]struct{ one, two, few, many string }{
			{"يوم واحد", "يومان", "أيام", "يومًا"},
			{"ساعة واحدة", "ساعتان", "ساعات", "ساعة"},
			{"دقيقة واحدة", "دقيقتان", "دقائق", "دقيقة"},
			{"ثانية واحدة", "ثانيتان", "ثوانٍ", "ثانية"},
		}[unit]
		switch { // no count reaches 100, where the forms start again
		case n == 1:
			return forms.one
		case n == 2:
			return forms.two
		case n <= 10:
			return fmt.Sprint(n, " ", forms.few)
		}
		return fmt.Sprint(n, " ", forms.many)
	},
}

var units = [...]time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second}
