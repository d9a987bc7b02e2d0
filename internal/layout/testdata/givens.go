// Package manual has the names that the manual's code uses without declaring
// them: the reader's own values, or those of an earlier block.
package manual

var (
	ctx context.Context
	t   *testing.T

	url  string
	db   *sql.DB
	pool *pgxpool.Pool
	s    store.Store
	shop *backend.Shop

	verbs        []verb.Verb
	closeAccount verb.Verb
	sys, engine  *system.System
	owner        *system.Owner
	speaker      nilwire.Speaker
	secret       system.Secret
	key          []byte

	proposal nilwire.Proposal
	status   nilwire.Status
)

type account struct{ ID string }

func check(error)
func must[T any](value T, _ error) T { return value }

func managerOf(*http.Request) (tenant, user string, ok bool)
func signedIn(*http.Request) (struct{ Tenant, User string }, error)

func commit()
func countPayments() int
func openEmpty(testing.TB) store.Store

func productByID(context.Context, verb.Call, string) (commerce.Product, error)
func productsNamed(context.Context, verb.Call, string) ([]match.Record, error)
func deleteProduct(context.Context, verb.Call, commerce.ProductRemoval) (verb.Outcome, error)
