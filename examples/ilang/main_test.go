package main

func Example() {
	main()
	// Output:
	// HIGH Requested by reporter: Send to “finance@example.com”
	//   content: “id,total[U+000A]2,1250.50[U+000A]”
	//   step: “[SEND:@MAIL|dst=finance]”
	// To: finance@example.com
	// id,total
	// 2,1250.50
	// line 1, column 32: POLICY_DENIED: grant "reporter" does not cover the resource "mail/press"
	// line 1, column 32: E500: XLAT needs a model or a service, and this host binds none for it
}
